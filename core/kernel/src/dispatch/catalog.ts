import { errorMessage, type Effect, type Plugin, type Tool } from '@deskhand/api';
import { PluginFault } from '../host/loaded-plugin';
import { jsonSchemaOf, type JsonSchema } from '../util/json-schema';
import { publishedSchema } from './published-schema';

export const CATALOG = 'kernel.catalog';

export interface CatalogEntry {
  readonly plugin: string;
  readonly tool: Tool;
  readonly schema: JsonSchema;
}

/** The served tools by name. */
export type Catalog = ReadonlyMap<string, CatalogEntry>;

export function catalogEntries({ name, tools = [] }: Plugin): CatalogEntry[] {
  return tools.map((tool) => {
    try {
      const schema = jsonSchemaOf(tool.input);
      if (schema.type !== 'object') throw new Error('it is not an object schema');
      return { plugin: name, tool, schema };
    } catch (error) {
      throw new PluginFault(name, `must correct the input of its tool "${tool.name}": ${errorMessage(error)}.`);
    }
  });
}

/** A tool as `tools/list` shows it. */
export function listing({ tool, schema }: CatalogEntry) {
  return {
    name: tool.name,
    description: tool.description,
    inputSchema: publishedSchema(schema, tool.unlistedArguments),
    annotations: { title: tool.title, ...hints(tool.effect) },
  };
}

export function listTools(catalog: Catalog) {
  return [...catalog.values()].filter(({ tool }) => !tool.unlisted).map(listing);
}

function hints(effect: Effect) {
  return {
    readOnlyHint: effect === 'read' || effect === 'fetch',
    destructiveHint: effect === 'change' || effect === 'run',
    openWorldHint: effect === 'fetch' || effect === 'run',
  };
}
