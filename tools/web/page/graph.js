// A pipeline's graph. Its shape is fixed, so it is laid out once, and a refresh touches only the
// stages that have changed. A matrix is one box, with a row for each of its stages.
import { h, render, svg } from './dom.js';
import { moveFocus, reveal } from './graph_focus.js';
import { layOut } from './graph_layout.js';
import { byWrittenName, noteOf, statusOf, tally, timeOf, troubleFirst, writtenName } from './stages.js';
import { mark } from './widgets.js';

/** In pixels, as in pipeline.css. */
const [stageHeight, headHeight, rowHeight, columnGap] = [66, 46, 26, 36];
const [narrowest, widest] = [176, 280];
const rowsShown = 6;

/** @type {(stage: Stage) => boolean} */
const isInMatrix = (stage) => Object.keys(stage.matrix).length > 0;

/** @type {(stages: Stage[]) => number} */
function heightOf(stages) {
  if (!isInMatrix(stages[0])) return stageHeight;
  // Half a row shows that there are more.
  return headHeight + rowHeight * Math.min(stages.length, rowsShown + 0.5) + 6;
}

/** @type {(stage: Stage) => string[]} In the order of its name, which JSON's keys don't keep. */
function variablesOf({ name, matrix }) {
  /** @type {(variable: string) => number} */
  const placeOf = (variable) => name.replace('[', ',').indexOf(`,${variable}=`);
  return Object.keys(matrix).sort((one, other) => placeOf(one) - placeOf(other));
}

/** @type {(stage: Stage) => Content} */
function contentOf(stage) {
  const status = statusOf(stage);
  const time = stage.reused_from ? `↺ #${stage.reused_from}` : timeOf(stage);
  if (isInMatrix(stage)) {
    const values = variablesOf(stage).map((variable) => stage.matrix[variable]).join(' · ');
    return [mark(status), h('strong', {}, values), h('span', { class: 'time' }, time || status)];
  }
  const note = stage.question || noteOf(stage) || [status, stage.agent].filter(Boolean).join(' · ');
  return [mark(status), h('strong', {}, stage.name), h('span', { class: 'time' }, time), h('small', {}, note)];
}

export class Graph {
  /** @param {HTMLElement} parent @param {Stage[]} stages @param {import('./choice.js').Choice} choice */
  constructor(parent, stages, choice) {
    this.choice = choice;
    const groups = [...byWrittenName(stages).values()];
    const indices = new Map(groups.flatMap((group, index) => group.map(({ name }) => [name, index])));
    const layout = layOut(groups.map((group) => ({
      height: heightOf(group), needs: [...new Set(group[0].needs.map((name) => Number(indices.get(name))))],
    })));
    const columns = Math.max(...layout.depths) + 1;
    const room = Math.floor((parent.clientWidth - 24 + columnGap) / columns) - columnGap;
    const width = Math.max(narrowest, Math.min(widest, room));
    const pitch = width + columnGap;

    this.links = new Map(stages.map(({ name }) =>
      [name, { element: choice.link({ stage: name }, { class: 'stage', 'data-key': name }), shown: '' }]));
    this.boxes = groups.map((group, index) => {
      const [head, rows] = [h('div', { class: 'head' }), h('div', { class: 'rows', tabindex: -1 })];
      const element = isInMatrix(group[0])
        ? h('div', { class: 'box matrix', role: 'group', 'aria-label': writtenName(group[0]) }, head, rows)
        : h('div', { class: 'box' }, this.linkOf(group[0]));
      const [left, top] = [layout.depths[index] * pitch, layout.tops[index]];
      for (const [side, pixels] of Object.entries({ left, top, width, height: heightOf(group) })) {
        element.style.setProperty(side, `${pixels}px`);
      }
      return { element, head, rows, left, top };
    });
    this.edges = layout.edges.map(({ from, to, levels }) => {
      const curves = levels.slice(1).map((y, step) => {
        const x = (layout.depths[from] + step + 1) * pitch;
        return `H${x - columnGap}C${x - columnGap / 2} ${levels[step]} ${x - columnGap / 2} ${y} ${x} ${y}`;
      });
      return { from, to, path: `M${this.boxes[from].left + width} ${levels[0]}${curves.join('')}` };
    });
    this.lines = svg('svg', { width: columns * pitch - columnGap, height: layout.height, 'aria-hidden': 'true' });
    const inColumns = [...this.boxes].sort((one, other) => one.left - other.left || one.top - other.top);
    this.element = h('div', { class: 'graph', tabindex: -1 },
      h('div', {}, this.lines, inColumns.map((box) => box.element)));
    this.element.onkeydown = (event) => moveFocus(this.element, this.boxes, event);
    /** @type {string | null} */
    this.revealed = null;
    parent.append(this.element);
  }

  /** @param {Stage[]} stages */
  learn(stages) {
    const chosen = stages.find((stage) => stage.name === this.choice.stage);
    const entry = chosen || stages.find((stage) => stage.question || stage.state === 'running') || stages[0];
    for (const stage of stages) this.drawStage(stage, stage === chosen, stage === entry);
    const groups = [...byWrittenName(stages).values()];
    groups.forEach((group, index) => isInMatrix(group[0]) && this.drawMatrix(this.boxes[index], group));
    const critical = groups.map((group) => group.some((stage) => stage.critical));
    render(this.lines, [false, true].map((isCritical) => svg('path', {
      class: isCritical && 'critical',
      d: this.edges.filter(({ from, to }) => (critical[from] && critical[to]) === isCritical)
        .map(({ path }) => path).join(''),
    })));
    if (this.revealed !== this.choice.stage) reveal(this.element, this.linkOf(entry));
    this.revealed = this.choice.stage;
  }

  /** @private @param {{name: string}} stage */
  linkOf({ name }) {
    return /** @type {{element: HTMLAnchorElement}} */ (this.links.get(name)).element;
  }

  /** @private @param {Stage} stage @param {boolean} isChosen @param {boolean} isEntry Tab stops at just one. */
  drawStage(stage, isChosen, isEntry) {
    const link = this.links.get(stage.name);
    const facts = [stage.name, statusOf(stage), timeOf(stage), noteOf(stage), stage.critical && 'on the critical path'];
    const label = facts.filter(Boolean).join(', ');
    const shown = `${isChosen} ${isEntry} ${label}`;
    if (!link || link.shown === shown) return;
    link.shown = shown;
    const { element } = link;
    Object.assign(element, { title: label, tabIndex: isEntry ? 0 : -1 });
    element.setAttribute('aria-label', label);
    element.setAttribute('aria-current', String(isChosen));
    element.dataset.state = statusOf(stage);
    element.classList.toggle('critical', stage.critical);
    element.classList.toggle('reused', stage.reused_from !== null);
    render(element, contentOf(stage));
  }

  /** @private @param {{head: HTMLElement, rows: HTMLElement}} box @param {Stage[]} stages */
  drawMatrix({ head, rows }, stages) {
    const name = writtenName(stages[0]);
    const why = stages.every((stage) => stage.why === stages[0].why) && (stages[0].question || stages[0].why);
    render(head,
      h('div', {}, h('strong', { title: name }, name),
        tally(stages).map(([status, count]) => h('span', { title: `${count} ${status}` }, mark(status), count))),
      h('small', { title: why || false }, why || variablesOf(stages[0]).join(' · ')));
    // Trouble must not hide in the rows that are scrolled away.
    const order = stages.length > rowsShown ? troubleFirst(stages) : stages;
    const links = order.map((stage) => this.linkOf(stage));
    if (links.every((link, index) => rows.children[index] === link)) return;
    const focused = links.find((link) => link === document.activeElement);
    rows.replaceChildren(...links);
    if (focused) focused.focus({ preventScroll: true });
  }
}
