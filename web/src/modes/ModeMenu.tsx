import * as Menu from "@radix-ui/react-dropdown-menu";
import { Link } from "@tanstack/react-router";
import { Check, ChevronDown, Lock } from "lucide-react";
import { useRef, useState } from "react";
import type { ModeOffer } from "../api/types";
import { Button } from "../ui/Button";
import type { ModeChoice } from "./choice";
import { MODES } from "./looks";
import { ModeWarning } from "./ModeWarning";

export function ModeMenu({ choice }: { choice: ModeChoice }) {
  const trigger = useRef<HTMLButtonElement>(null);
  const [warned, setWarned] = useState<ModeOffer>();
  if (!choice.mode) return null;
  const { name, Icon, colour } = MODES[choice.mode];

  function pick(offer: ModeOffer) {
    if (offer.mode === choice.mode) return;
    if (offer.warning) setWarned(offer);
    else choice.set(offer.mode, false);
  }

  return (
    <>
      <Menu.Root modal={false}>
        <Menu.Trigger asChild>
          <Button ref={trigger} look="quiet" size="small" aria-label={`Agent mode: ${name}`}>
            <Icon className={colour} />
            <span className={colour}>{name}</span>
            <ChevronDown className="text-faint" />
          </Button>
        </Menu.Trigger>
        <Menu.Portal>
          <Menu.Content
            side="top"
            align="end"
            sideOffset={6}
            collisionPadding={12}
            className="menu w-[min(23rem,calc(100vw-1.5rem))]"
          >
            <Menu.Label className="flex justify-between px-2 py-1.5 text-xs text-faint">
              <span className="font-medium">Agent mode</span>
              <span className="pointer-coarse:hidden">Shift+Tab: Plan or Auto</span>
            </Menu.Label>
            <Menu.RadioGroup value={choice.mode}>
              {choice.offers.map((offer) => (
                <Item key={offer.mode} offer={offer} onSelect={() => pick(offer)} />
              ))}
            </Menu.RadioGroup>
            <Menu.Separator className="-mx-1 my-1 border-t" />
            <Menu.Item asChild className="menu-item text-soft">
              <Link to="/settings/safety">What is on which tier →</Link>
            </Menu.Item>
          </Menu.Content>
        </Menu.Portal>
      </Menu.Root>
      <span aria-live="polite" aria-atomic className="sr-only">
        {name} mode
      </span>
      {warned && (
        <ModeWarning
          offer={warned}
          title={`Switch this space to ${MODES[warned.mode].name}?`}
          opener={trigger.current}
          onAccept={() => choice.set(warned.mode, true)}
          onClose={() => setWarned(undefined)}
        />
      )}
    </>
  );
}

function Item({ offer, onSelect }: { offer: ModeOffer; onSelect: () => void }) {
  const { name, Icon, colour } = MODES[offer.mode];
  const grey = offer.forbidden ? "opacity-50" : "";
  return (
    <Menu.RadioItem
      value={offer.mode}
      disabled={Boolean(offer.forbidden)}
      className="menu-item"
      onSelect={onSelect}
    >
      <Icon className={`mt-0.75 ${offer.forbidden ? "text-faint opacity-50" : colour}`} />
      <span className="min-w-0 flex-1 *:block">
        <span className={`font-medium ${grey}`}>{name}</span>{" "}
        <span className={`text-xs text-soft ${grey}`}>{offer.description}</span>{" "}
        {offer.forbidden && (
          <span className="pt-0.5 text-xs text-soft wrap-anywhere">
            <Lock className="mr-1 inline size-3 align-[-1px]" />
            {offer.forbidden}
          </span>
        )}
      </span>
      <span className="mt-0.75 w-3.5">
        <Menu.ItemIndicator>
          <Check className="text-accent" />
        </Menu.ItemIndicator>
      </span>
    </Menu.RadioItem>
  );
}
