import { DeviceDesktopIcon, MoonIcon, SunIcon } from "@primer/octicons-react";
import { useLayoutEffect, useState } from "react";
import { Button } from "@/components/Button";
import { readStored, store } from "@/lib/storage";

const THEMES = {
  system: { icon: DeviceDesktopIcon, scheme: "", next: "dark" },
  dark: { icon: MoonIcon, scheme: "dark", next: "light" },
  light: { icon: SunIcon, scheme: "light", next: "system" },
} as const;

type Theme = keyof typeof THEMES;

function savedTheme(): Theme {
  const saved = readStored("localStorage", "theme");
  return saved === "dark" || saved === "light" ? saved : "system";
}

export function ThemeButton() {
  const [theme, setTheme] = useState(savedTheme);
  const { icon, scheme, next } = THEMES[theme];
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = scheme;
  }, [scheme]);

  function advance() {
    setTheme(next);
    store("localStorage", "theme", next);
  }
  const label = `Theme: ${theme}. Switch to ${next}`;
  return (
    <Button
      data-repeatable
      variant="quiet"
      icon={icon}
      aria-label={label}
      title={label}
      onClick={advance}
    />
  );
}
