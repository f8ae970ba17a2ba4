import "./styles/theme.css";
import "./styles/base.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { lazy, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Navigate, Route, Routes } from "react-router";
import { queryClient } from "./api/queries";
import { ignoreSecondClicks, keepFocus } from "./lib/presses";
import { NotFound } from "./shell/NotFound";
import { Shell } from "./shell/Shell";

const ChatPage = lazy(() => import("./pages/chat/ChatPage"));
const DashboardPage = lazy(() => import("./pages/dashboard/DashboardPage"));
const EditPage = lazy(() => import("./pages/dashboard/EditPage"));
const ComparePage = lazy(() => import("./pages/evals/ComparePage"));
const EvalPage = lazy(() => import("./pages/evals/EvalPage"));
const EvalsPage = lazy(() => import("./pages/evals/EvalsPage"));
const HistoryPage = lazy(() => import("./pages/history/HistoryPage"));
const NewEvalPage = lazy(() => import("./pages/evals/start/NewEvalPage"));
const RunPage = lazy(() => import("./pages/run/RunPage"));

ignoreSecondClicks();
keepFocus();

// Each path is also a row of the gateway's routes.cc, so that it survives a reload.
createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <BrowserRouter>
        <Routes>
          <Route element={<Shell />}>
            <Route path="/" element={<DashboardPage />} />
            <Route path="/runs" element={<HistoryPage />} />
            <Route path="/runs/:id" element={<RunPage />} />
            <Route path="/runs/:id/edit" element={<EditPage />} />
            <Route path="/history" element={<Navigate replace to="/runs" />} />
            <Route path="/chat" element={<ChatPage />} />
            <Route path="/evals" element={<EvalsPage />} />
            <Route path="/evals/new" element={<NewEvalPage />} />
            <Route path="/evals/:id" element={<EvalPage />} />
            <Route path="/evals/:id/compare/:other" element={<ComparePage />} />
            <Route path="*" element={<NotFound what="page" />} />
          </Route>
        </Routes>
      </BrowserRouter>
    </QueryClientProvider>
  </StrictMode>,
);
