import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { t } from "../text";
import { Field } from "./form";
import { search } from "./search";
import { bringIntoView } from "./scrolling";

export interface SearchOption {
  value: string;
  label: string;
  /** It is shown beside the label. */
  detail?: string;
  /** Further words that find the option. */
  terms?: string[];
}

export interface SearchSelectProps {
  label: string;
  hint?: string;
  placeholder?: string;
  /** With a name it keeps the choice as a form's value. Without one it empties itself for the next choice. */
  name?: string;
  defaultValue?: string;
  required?: boolean;
  options: SearchOption[];
  onChoose?: (value: string) => void;
}

const termsOf = ({ value, label, terms = [] }: SearchOption) => [value, label, ...terms];

/** Chooses from a long list, which typing narrows. */
export function SearchSelect(props: SearchSelectProps) {
  const { label, hint, placeholder, name, defaultValue = "", required, options, onChoose } = props;
  const [value, setValue] = useState(defaultValue);
  const [query, setQuery] = useState("");
  const [active, setActive] = useState<number | null>(null);
  const input = useRef<HTMLInputElement>(null);
  const field = useRef<HTMLSelectElement>(null);
  const found = search(options, query, termsOf);
  const isOpen = active !== null;

  // A name that was typed but not chosen stops the form, since it would otherwise be left out unnoticed.
  useEffect(() => input.current?.setCustomValidity(query.trim() && t.chooseFromList), [query]);

  function choose(option: SearchOption) {
    if (name) setValue(option.value);
    setQuery("");
    setActive(null);
    onChoose?.(option.value);
    // The form around it hears of a choice as it would from any other field.
    field.current?.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function type(text: string) {
    setQuery(text);
    setActive(0);
    if (!value) return;
    setValue("");
    onChoose?.("");
  }

  function onKeyDown(event: KeyboardEvent) {
    // While Chinese is being typed, these keys belong to the input method.
    if (event.nativeEvent.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setActive(isOpen && found.length > 0 ? (active + step + found.length) % found.length : 0);
    else if (isOpen && event.key === "Escape") setActive(null);
    else if (isOpen && event.key === "Enter" && found[active]) choose(found[active]);
    else return;
    event.preventDefault();
  }

  return (
    <Field {...{ label, hint, name }}>
      {(attributes) => (
        <div className="search-select">
          <input
            {...attributes}
            {...{ placeholder, required, onKeyDown }}
            ref={input}
            name={undefined}
            role="combobox"
            autoComplete="off"
            autoCapitalize="none"
            aria-autocomplete="list"
            aria-expanded={isOpen && found.length > 0}
            aria-controls={`${attributes.id}-list`}
            aria-activedescendant={isOpen && found[active] ? `${attributes.id}-${active}` : undefined}
            value={query || (options.find((option) => option.value === value)?.label ?? value)}
            onChange={({ target }) => type(target.value)}
            onFocus={({ target }) => target.select()}
            onClick={() => setActive(0)}
            onBlur={() => setActive(null)}
          />
          <select ref={field} name={name} hidden>
            <option value={value} />
          </select>
          {isOpen && found.length === 0 && (
            <p className="options quiet" role="status">
              {t.nothingFound}
            </p>
          )}
          {isOpen && found.length > 0 && (
            <ul
              ref={bringIntoView}
              id={`${attributes.id}-list`}
              className="options"
              role="listbox"
              aria-label={t.choose}
              tabIndex={-1}
              // The input keeps the focus, so that the list is still open when the click ends.
              onMouseDown={(event) => event.preventDefault()}
            >
              {found.map((option, at) => (
                <li
                  key={option.value}
                  id={`${attributes.id}-${at}`}
                  ref={at === active ? bringIntoView : undefined}
                  role="option"
                  aria-selected={at === active}
                  onClick={() => choose(option)}
                >
                  <strong>{option.label}</strong> {option.detail}
                </li>
              ))}
            </ul>
          )}
        </div>
      )}
    </Field>
  );
}
