import { ToolError } from '@deskhand/api';

/** The `view` option, if it is one of `views`. */
export function chosenView<View extends string>(
  options: Readonly<Record<string, unknown>> | undefined,
  views: readonly View[],
): View | undefined {
  const view = views.find((name) => name === options?.view);
  if (view || !options?.view) return view;
  throw new ToolError(`options.view must be ${views.map((name) => `"${name}"`).join(' or ')} for this kind of file.`);
}

/** Whether an option is on. Some clients send every value as a string. */
export const isSet = (option: unknown) => option === true || option === 'true';
