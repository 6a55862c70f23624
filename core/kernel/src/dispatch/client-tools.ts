import { inject, injectable } from 'tsyringe';
import {
  errorMessage,
  Logger,
  ToolAnnotators,
  type ServedTool,
  type ServedTools,
  type ToolListing,
} from '@deskhand/api';
import { SERVICE_SCOPE, type ServiceScope } from '../host/service-scope';
import { listing, SERVER_CATALOG, type Catalog, type CatalogEntry } from './catalog';

/** The tools as one client sees them. */
@injectable()
export class ClientTools implements Catalog, ServedTools {
  constructor(
    @inject(SERVER_CATALOG) private readonly entries: ReadonlyMap<string, CatalogEntry>,
    @inject(SERVICE_SCOPE) private readonly scope: ServiceScope,
    @inject(Logger.id) private readonly logger: Logger,
  ) {}

  get(name: string): CatalogEntry | undefined {
    const entry = this.entries.get(name);
    return entry && !this.tailor(entry).absent ? entry : undefined;
  }

  keys(): string[] {
    return [...this.entries.keys()].filter((name) => this.get(name));
  }

  has(name: string): boolean {
    return this.entries.has(name);
  }

  all(): ServedTool[] {
    return [...this.entries.values()].map(summary);
  }

  /** Every tool that this client can call, with its entry in `tools/list` and whether it shows there. */
  async describe() {
    const { annotators } = this.scope.resolve({ annotators: ToolAnnotators });
    return [...this.entries.values()].flatMap((entry) => {
      const own = this.tailor(entry);
      if (own.absent) return [];
      const added = annotators.map((annotate) =>
        this.attempt(this.scope.ownerOf(annotate), entry, () => annotate(summary(entry))),
      );
      const published = listing(entry, { ...own, _meta: Object.assign({}, own._meta, ...added) });
      return { entry, published, listed: !(own.unlisted ?? entry.tool.unlisted) };
    });
  }

  private tailor(entry: CatalogEntry): ToolListing {
    const factory = entry.tool.listing;
    return (factory && this.attempt(entry.plugin, entry, () => factory.create(this.scope.resolve(factory.deps)))) ?? {};
  }

  /** One plugin's fault must not cost the client its whole list of tools. */
  private attempt<T>(plugin: string | undefined, { tool }: CatalogEntry, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.logger.error(`Plugin "${plugin}" failed to describe the tool ${tool.name}: ${errorMessage(error)}`);
      return undefined;
    }
  }
}

function summary({ tool, plugin }: CatalogEntry): ServedTool {
  return { name: tool.name, plugin, effect: tool.effect };
}
