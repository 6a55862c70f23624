/** For each language: a valid file, its outline, one symbol with its lines, and a replacement that breaks it. */
export const SAMPLES = {
  'a.ts': {
    text: `import x from 'x';
export interface Shape {
  area(): number;
}
/** A box. */
@sealed()
export class Box<T> implements Shape {
  // The area.
  area(
    scale: number,
  ): number {
    const side = 2;
    return side * scale;
  }
}
export const make = (size: number) => {
  return new Box();
};
`,
    outline: [
      '2-4 export interface Shape',
      ' 3 area(): number',
      '6-15 export class Box<T> implements Shape',
      ' 9-14 area(scale: number): number',
      '16-18 export const make = (size: number) =>',
    ],
    symbol: ['Box.area', 8, 14],
    damage: ['side * scale', 'side * * scale', 13],
  },
  'a.tsx': {
    text: `export function App({ title }: Props) {\n  return <h1>{title}</h1>;\n}\n`,
    outline: ['1-3 export function App({ title }: Props)'],
    symbol: ['App', 1, 3],
    damage: ['{title}<', '{title +}<', 2],
  },
  'a.js': {
    text: `const fs = require('fs');\nfunction Stack() {}\nStack.prototype.push = function (item) {\n  this.top = item;\n};\n`,
    outline: ['2 function Stack()', '3-5 Stack.prototype.push = function (item)'],
    symbol: ['Stack.push', 3, 5],
    damage: ['= item;', '= = item;', 4],
  },
  'a.py': {
    text: `LIMIT = 3\nclass Queue(Base):\n    @property\n    def size(self) -> int:\n        count = 1\n        return count\n`,
    outline: ['1 LIMIT = 3', '2-6 class Queue(Base)', ' 3-6 def size(self) -> int'],
    symbol: ['Queue.size', 3, 6],
    damage: ['count = 1', 'count = = 1', 5],
  },
  'a.go': {
    text: `package a\n\ntype Stack[T any] struct {\n\ttop T\n}\n\n// Push adds.\nfunc (s *Stack[T]) Push(v T) {\n\ts.top = v\n}\n`,
    outline: ['3-5 type Stack[T any] struct', '8-10 func (s *Stack[T]) Push(v T)'],
    symbol: ['Stack.Push', 7, 10],
    damage: ['= v', '= = v', 9],
  },
  'a.rs': {
    text: `pub struct Stack<T>(T);\nimpl<T> Stack<T> {\n    /// Adds.\n    #[inline]\n    pub fn push(&mut self, v: T) {\n        self.0 = v;\n    }\n}\n`,
    outline: ['1 pub struct Stack<T>', '2-8 impl<T> Stack<T>', ' 5-7 pub fn push(&mut self, v: T)'],
    symbol: ['Stack::push', 3, 7],
    damage: ['= v;', '= = v;', 6],
  },
  'A.java': {
    text: `public class A {\n  private int n;\n  @Override\n  public int size() {\n    return n;\n  }\n}\n`,
    outline: ['1-7 public class A', ' 2 private int n', ' 3-6 public int size()'],
    symbol: ['A#size', 3, 6],
    damage: ['return n;', 'return n', 5],
  },
  'a.rb': {
    text: `module Shop\n  class Cart < Base\n    # Adds.\n    def add(item)\n      @top = item\n    end\n  end\nend\n`,
    outline: ['1-8 module Shop', ' 2-7 class Cart < Base', '  4-6 def add(item)'],
    symbol: ['Shop::Cart#add', 3, 6],
    damage: ['= item', '= item)', 5],
  },
  'a.php': {
    text: `<?php\nclass Cart {\n  const MAX = 3;\n  public function add($item): void {\n    $this->top = $item;\n  }\n}\n`,
    outline: ['2-7 class Cart', ' 3 const MAX = 3', ' 4-6 public function add($item): void'],
    symbol: ['Cart::add', 4, 6],
    damage: ['= $item', '= = $item', 5],
  },
  deploy: {
    text: `#!/usr/bin/env bash\n\ngreet() {\n  if true; then echo hi; fi\n}\n`,
    outline: ['3-5 greet()'],
    symbol: ['greet', 3, 5],
    damage: ['echo hi;', 'echo hi );', 4],
  },
  'a.c': {
    text: `#define MAX 3\nstruct node { int n; };\nstatic char *name(int id)\n{\n  return 0;\n}\n`,
    outline: ['1 #define MAX 3', '2 struct node', '3-6 static char *name(int id)'],
    symbol: ['name', 3, 6],
  },
  'A.cs': {
    text: `namespace N;\npublic class A {\n  public int Size() {\n    return 1;\n  }\n}\n`,
    outline: ['2-6 public class A', ' 3-5 public int Size()'],
    symbol: ['A.Size', 3, 5],
  },
};
