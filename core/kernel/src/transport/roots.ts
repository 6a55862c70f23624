import { fileURLToPath } from 'node:url';
import { errorMessage, ToolError } from '@deskhand/api';

export async function rootFolders(list: () => Promise<readonly { uri: string }[]>): Promise<string[]> {
  try {
    return (await list()).map(({ uri }) => fileURLToPath(uri));
  } catch (error) {
    throw new ToolError(`The client did not give its roots, which useClientRoots needs: ${errorMessage(error)}`);
  }
}
