import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { startSession } from "./api/session";
import { createApp } from "./shell/App";
import "./styles.css";

// First, so that the router never sees the token.
startSession();

const root = document.getElementById("root");
if (root) createRoot(root).render(<StrictMode>{createApp()}</StrictMode>);
