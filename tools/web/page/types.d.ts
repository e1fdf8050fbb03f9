// What the API answers, as far as the page reads it. See docs/http.md.

type Role = 'admin' | 'user' | 'viewer';

interface Caller { name: string; role: Role; jobs: string[] | null; rights: string[] | null; person: string | null }

interface Status {
  queued: number; running: number; queue_paused: boolean; store_trouble: string | null;
}

interface Master { name: string; state: string }

interface Activity {
  uptime_ms: number; log_bytes: number; syncs: number; sync_ms: number; commits: number;
  commit_ms: number;
}

interface Pool {
  name: string;
  labels: string[];
  min: number;
  max: number;
  removed: boolean;
  waiting: number;
  trouble: string | null;
  machines: { name: string; state: string }[];
}

interface Agent {
  sandbox_trouble: string | null; image_trouble: string | null; teams: string[] | null;
  name: string; state: string; labels: string[]; executors: number; busy: number;
  why: string | null; drained: boolean; offline_since: string | null;
}

interface Finding { kind: string; problem: string; advice: string }

interface RefHistory {
  ref: string | null; name: string | null; result: string | null;
  builds: { number: number; state: string; result: string | null; at: string }[];
}

interface Job {
  name: string; enabled: boolean; labels: string; parameters: Record<string, string>;
  steps: number; stages: string[]; next_number: number; description: string | null;
  source_url: string | null; team: string | null; recent: RefHistory[];
  parameter_details: Record<string, { choices: string[] | null; description: string | null }>;
}

interface Step { name?: string; sh?: string; git?: { url: string; ref: string }; java?: { main: string } }

interface Work { steps?: Step[]; finally?: Step[]; checkout?: boolean }

interface Repository {
  url: string; seen_at: string | null; trouble: string | null; note: string | null;
  webhook: { at: string; outcome: string } | null;
}

interface DefinedJob extends Job {
  definition: Work & { stages?: (Work & { name: string })[] }; definition_sha256: string;
  repository: Repository | null;
}

interface Traffic { round_trips: number; bytes: number }

interface StepRecord {
  index: number; exit_code: number; duration_ms: number; name?: string;
  git?: { commit: string; branch: string };
  classes?: Traffic; log?: { from: number; to: number };
}

interface Log { policy: string; bytes: number; complete: boolean; trouble: string | null }

interface TestCounts { total: number; passed: number; failed: number; skipped: number; duration_ms: number }

interface TestCase {
  stage: string; suite: string; class: string; name: string; result: string; duration_ms: number;
  message: string | null; details: string | null; failing_since: number | null; flaky: boolean;
}

interface Attempt {
  attempt: number; state: string; result: string | null; why: string | null; agent: string | null;
  log: Log | null;
}

interface Stage {
  name: string; state: string; result: string | null; why: string | null; agent: string | null;
  attempt: number; attempts: Attempt[]; needs: string[]; matrix: Record<string, string>;
  allow_failure: boolean; question: string | null; approval: { approved: boolean; by: string } | null;
  lock: string | null; outputs: Record<string, string>; reused_from: number | null;
  duration_ms: number | null; waited_ms: number | null; critical: boolean;
  tests: TestCounts | null; steps: StepRecord[];
}

/** In a list, it comes without its stages. */
interface Build {
  id: number; job: string; number: number; state: string; result: string | null;
  why: string | null; agent: string | null; cause: string; parameters: Record<string, string>;
  queued_at: string; started_at: string | null; duration_ms: number | null;
  log: Log; pipeline: boolean; cancelled_by: string | null; pinned: boolean;
  asks: boolean; stages: Stage[]; tests: TestCounts | null;
  tools: { name: string; sha256: string }[]; fetched: Traffic;
  steps: StepRecord[]; definition_sha256: string;
  source: { ref: string; name: string; commit: string; target: string | null } | null;
  changes: { commit: string; author: string; subject: string }[]; asks_for_commit: boolean;
}

/** A tool or a mirror. */
interface Supply { name: string; files: number; bytes: number; added_at: string; jobs: string[] }

interface Tool extends Supply { version: number }

interface Mirror extends Supply {
  url: string; credentials: string | null; trouble: string | null; teams: string[] | null;
}

interface Artifact { path: string; escaped_path: string; stage: string; size: number }

interface Actor {
  id: string; kind: string; node: string; parent: string | null; doing: string;
  messages: number; mailbox: number; slowest_handler_us: number; restarts: number;
  last_crash: string | null; answered: boolean; state: object;
}

// The page's own.

/** A build's log, or an attempt's. */
interface LogSource {
  path: string; query: string[]; fileName: string; bytes: number; isFinished: boolean; steps: LogStep[];
  /** What the page's address needs, to show this log. */
  choice: { stage?: string; attempt?: number };
}

interface LogStep { number: number; title: string; hasFailed: boolean; duration: number; from: number; to: number }

interface LogMatch { offset: number; text: string }

/** What an element may hold. A string is always text, and `false` and `null` are nothing. */
type Content = Node | string | number | false | null | Content[];

/** Fills `main`, and keeps it current until `signal` says that the user has left. */
type View = (main: HTMLElement, signal: AbortSignal, ...captures: string[]) => void;
