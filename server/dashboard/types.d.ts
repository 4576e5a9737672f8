// What the dashboard reads of the daemon's API. Only the type checker uses this file.

/** A bigint beyond 2^53; see parseExactly. */
type Integer = number | bigint;
type Json = null | boolean | Integer | string | Json[] | JsonObject;
type JsonObject = { [key: string]: Json | undefined };

interface JSON {
  rawJSON(text: string): unknown;
}

/** `signal` aborts when the user leaves the view. */
type View = (root: HTMLElement, query: URLSearchParams, signal: AbortSignal) => Promise<void>;

type Problem = { code: string; title: string; detail: string; pointer?: string };
type Tensor = { shape: Integer[]; dtype: string; format: string; written?: boolean };

type Port = {
  name: string;
  meaning: string;
  optional: boolean;
  constant: boolean;
  list: boolean;
  reads_ori_shape: boolean;
  dtypes: string[];
  formats: string[];
};

type Attribute = {
  name: string;
  type: "bool" | "int" | "float" | "str" | "list_int" | "list_bool";
  meaning: string;
  required: boolean;
  default: Json;
  derived_default?: string;
  values?: (string | number)[];
  labels?: string[];
};

type Operator = {
  name: string;
  summary: string;
  group: string;
  launches_kernel: boolean;
  needs_platform: boolean;
  dtypes: Record<string, string[]>;
  inputs: Port[];
  attrs: Attribute[];
  findings: { id: string; title: string; advice?: string }[];
  audit_limit?: string;
  work_meaning?: string;
  example: JsonObject;
};

type Chip = {
  name: string;
  family: string;
  arch: number;
  vector_cores: number;
  cube_cores: number;
  ub_size: number;
  l1_size: number;
  l0a_size: number;
  l0b_size: number;
  l0c_size: number;
  l2_size: number;
  ddr_rate: number;
  cube_freq: number;
  ops: string[];
};

type Catalog = { ops: Operator[]; chips: Chip[] };

type CacheItem = {
  id: string;
  signature: string;
  op: string;
  platform: string | null;
  strategy: string | null;
  block_dim?: number;
  findings: string[];
  repaired?: string[];
  audit_complete?: boolean;
  hits: Integer;
};

type CachePage = { capacity: number; entries: number; matches: number; items: CacheItem[] };

type CoreWork = { elements: Integer; work?: Integer; passes: Integer; part: string };
type LayoutField = { name: string; offset: number; type: string; count: number };

type Memory = {
  name: string;
  capacity: number;
  used: Integer;
  buffers: { name: string; count: number; bytes: Integer }[];
};

/** An answer of /v1/explain. A query that launches no kernel lacks most of it. */
type Plan = {
  op: string;
  platform: string | null;
  signature: string;
  strategy?: string;
  tiling_key?: Integer;
  block_dim?: number;
  workspaces?: Integer[];
  schedule_mode?: number;
  tiling_data?: string;
  fields: JsonObject;
  outputs?: Tensor[];
  findings?: { id: string; message: string }[];
  repaired?: string[];
  audit_complete?: boolean;
  explain: {
    summary: string;
    memory: Memory[];
    unit?: "vector" | "cube";
    cores?: CoreWork[];
    imbalance?: number;
    utilisation?: number;
    layout?: LayoutField[];
  };
};

type Segment = {
  from: Integer;
  to: Integer;
  refuse?: string;
  strategy?: string;
  tiling_key?: Integer;
  findings?: string[];
  audit_complete?: boolean;
  min_block_dim?: number;
  max_block_dim?: number;
};

type Sweep = {
  op: string;
  segments: Segment[];
  truncated: boolean;
  first_problem?: Problem;
  points: number;
  refused: number;
  repaired?: number;
  curve?: [point: Integer, busyCores: number, utilisation: number][];
  tiling_keys: Integer[];
  repair_keys?: Integer[];
  findings: Record<string, number>;
};

type Decoded = {
  fields: JsonObject;
  trailing_bytes: number;
  reference?: string;
  note?: string;
  differences?: { field: string; dumped: Json; planned: Json }[];
};

/** A query parameter in the OpenAPI document. */
type Parameter = {
  name: string;
  description: string;
  schema: { type?: string; enum?: string[]; default?: Json };
};

/** An answer without its fields or, with `code`, a problem. */
type Result = Partial<Plan & Problem & { busy_cores: number; utilisation: number }>;

/** What the rows of all reports have: a request and its result, or a reason. */
type Launch = { request?: JsonObject; result?: Result; reason?: string; detail?: string };
type StepRow = Launch & { name: string; op: string; count: number };

type Step = {
  tokens: number;
  phase: string;
  context: number;
  launches: StepRow[];
  planned: number;
  total: number;
  faults: unknown[];
};

type ModelReport = { conclusion: string; steps: Step[] };

type ProfiledKernel = Launch & {
  type: string;
  count: number;
  time_us: number;
  inputs: Json;
  block_dim: number | null;
  block_dims?: number[];
  assumed?: string[];
  ambiguous?: boolean;
};

type ProfileReport = {
  conclusion: string;
  platform: string;
  platform_assumed?: boolean;
  launches: number;
  time_us: number;
  planned: number;
  planned_time_us: number;
  same_block_dim: number;
  findings: (Record<"id" | "op" | "message" | "remedy", string> &
    Record<"launches" | "line", number>)[];
  damaged: number[];
  damaged_count: number;
  kernels: ProfiledKernel[];
  kernel_count: number;
};

type LogEvent = JsonObject & { kind: string; line: number; reason?: string };
type LogDetails = Launch & Partial<Decoded> & { verdict?: string; advice?: string };

type LogReport = {
  conclusion: string;
  events: LogEvent[];
  checks: { findings?: string[] }[];
  details: LogDetails[];
};
