/** Written by the build from the `plugins` folder, so that no kernel source names a plugin. */
declare module 'virtual:shipped-plugins' {
  const shipped: import('./loaded-plugin').ShippedPlugins;
  export default shipped;
}
