import { Suspense, useEffect, useRef, type RefObject } from "react";
import {
  Link,
  NavLink,
  NavigationType,
  Outlet,
  useLocation,
  useNavigationType,
} from "react-router";
import { Loading } from "@/components/States";
import { CrashGuard } from "./CrashGuard";
import logo from "./logo.svg";
import css from "./Shell.module.css";
import { SignOutButton } from "./SignOutButton";
import { ThemeButton } from "./ThemeButton";
import { TokenGate } from "./TokenGate";

/** What surrounds every page. */
export function Shell() {
  const { pathname } = useLocation();
  const main = useRef<HTMLElement>(null);
  return (
    <>
      <header className={css.top}>
        <a className={css.skip} href="#content">
          Skip to the content
        </a>
        <div className={css.bar}>
          <Link to="/" className={css.brand}>
            <img src={logo} alt="" width={22} height={22} />
            fixrunner
          </Link>
          <nav className={css.nav}>
            <NavLink to="/">New run</NavLink>
            <NavLink to="/runs">History</NavLink>
            <NavLink to="/chat">Chat</NavLink>
            <NavLink to="/evals">Evaluations</NavLink>
          </nav>
          <div className={css.tools}>
            <SignOutButton />
            <ThemeButton />
          </div>
        </div>
      </header>
      <main id="content" ref={main} className={css.main} tabIndex={-1}>
        <Content key={pathname} main={main} />
      </main>
    </>
  );
}

/** Made anew for each path, so that no state passes from one run's page to another's. */
function Content({ main }: { main: RefObject<HTMLElement | null> }) {
  const cameByLink = useRef(useNavigationType() === NavigationType.Push);
  useEffect(() => {
    if (!cameByLink.current) return;
    window.scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [main]);

  return (
    <CrashGuard>
      <TokenGate>
        <Suspense fallback={<Loading />}>
          <Outlet />
        </Suspense>
      </TokenGate>
    </CrashGuard>
  );
}
