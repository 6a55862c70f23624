// tsyringe throws unless reflect-metadata has loaded first. Imported from here alone, the two share a chunk of the
// build, which is the only place where the order of imports holds.
import 'reflect-metadata';

export {
  container,
  inject,
  injectable,
  instanceCachingFactory,
  type DependencyContainer,
  type InjectionToken,
} from 'tsyringe';
