import { QueryClientProvider } from "@tanstack/react-query";
import { createRootRoute, createRoute, createRouter, RouterProvider } from "@tanstack/react-router";
import { queryClient } from "../api/queries";
import { Home } from "../home/Home";
import { Settings } from "../settings/Settings";
import { SpacePage } from "../space/SpacePage";
import { Button } from "../ui/Button";
import { Placeholder } from "../ui/Placeholder";
import { NotFound } from "./Page";
import { Shell } from "./Shell";

function Crashed({ error }: { error: unknown }) {
  return (
    <Placeholder title="This view has failed">
      <p>{String(error)}</p>
      <Button onClick={() => location.reload()}>Reload</Button>
    </Placeholder>
  );
}

function makeRouter() {
  const root = createRootRoute({ component: Shell });
  const getParentRoute = () => root;
  return createRouter({
    routeTree: root.addChildren([
      createRoute({ getParentRoute, path: "/", component: Home }),
      createRoute({ getParentRoute, path: "/settings", component: Settings }),
      createRoute({ getParentRoute, path: "/spaces/$space", component: SpacePage }),
    ]),
    defaultNotFoundComponent: () => <NotFound what="page" />,
    defaultErrorComponent: Crashed,
  });
}

declare module "@tanstack/react-router" {
  interface Register {
    router: ReturnType<typeof makeRouter>;
  }
}

export function createApp() {
  return (
    <QueryClientProvider client={queryClient}>
      <RouterProvider router={makeRouter()} />
    </QueryClientProvider>
  );
}
