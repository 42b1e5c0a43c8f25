// What the server sends, as session/encode.cpp and session/session.cpp write it.

/** Doubles, in base64. */
type Packed = string;

interface Axis {
  label: string;
  log: boolean;
  range: [number, number] | null;
}

interface Curve {
  name: string;
  x: Packed;
  y: Packed;
  style: string;
  colour: string;
  faint: boolean;
}

interface Panel {
  y: Axis;
  curves: Curve[];
  bands: { name: string; x: Packed; low: Packed; high: Packed }[];
  labels: { text: string; x: number; y: number }[];
  heat?: { scale: Axis; x: Packed; y: Packed; values: Packed };
}

interface Figure {
  title: string;
  x: Axis;
  panels: Panel[];
  events: Packed;
}

interface Entry {
  name: string;
  structural: boolean;
  /** If it is a whole number, it should stay one. */
  may_count: boolean;
}

interface Description {
  path: string;
  version: number;
  entries: Entry[];
  ranges: { name: string; low: number; high: number }[];
  choices: string[];
  has_data: boolean;
}

/** Each question fills in its own part, as far as it gets. */
interface Reply {
  error?: string;
  unknown?: string[];
  cancelled?: boolean;
  notes?: string[];
  figure?: Figure;
  text?: string;
  // status
  version?: number;
  progress?: number;
  // run
  description?: Description;
  shape?: number;
  values?: Packed;
  from?: number;
  to?: number;
  columns?: string[];
  work?: string;
  // phase, stability and fit
  startable?: boolean;
  verdict?: string;
  time?: number;
  modes?: { re: number; im: number; kind: string }[];
  estimates?: Record<string, number>;
}

/** As session/request.hpp. */
type Question = Record<string, unknown>;

/** One of the views beside the time plot. */
interface View {
  /** What to ask, beside the settings, whenever they change. */
  question(): Question | null;
  show(reply: Reply): void;
}

interface SavedReport {
  title: string;
  figures: Figure[];
  text: string;
  warnings: string[];
  equations: string;
  csv: string;
}

interface DrawnAxis {
  range: number[];
  type: string;
  autorange: boolean;
}

interface DrawnPlot extends HTMLDivElement {
  data: { name?: string }[];
  layout: Record<string, DrawnAxis>;
}

/** The part of plotly.js that is used, which all its versions since 2.6 share. */
declare const Plotly: {
  react(plot: HTMLElement, data: object[], layout: object, config: object): Promise<unknown>;
  animate(plot: HTMLElement, frame: object, options: object): Promise<unknown>;
  toImage(figure: object, options: object): Promise<string>;
  Fx: { hover(plot: HTMLElement, at: object, subplots: string[]): void };
};

declare class DecompressionStream extends TransformStream {
  constructor(format: "gzip");
}
