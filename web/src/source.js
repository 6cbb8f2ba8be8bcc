// Where the data comes from: the file itself, or `onward serve`.

/** @param {Element} element holds deflated JSON in Base64 */
function unpack(element) {
  const binary = atob(element.textContent ?? "");
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @implements {Source} */
class FileSource {
  is_live = false;
  /** @type {Map<Trial, number>} */
  #ranks = new Map();
  #parcels = [...document.querySelectorAll("script[data-first-rank]")].map((element) => ({
    element,
    first: Number(element.getAttribute("data-first-rank")),
    /** @type {Promise<(Details | null)[]> | undefined} */
    content: undefined,
  }));

  /** @param {Element} element */
  constructor(element) {
    this.element = element;
  }

  async overview() {
    /** @type {Overview} */
    const overview = await unpack(this.element);
    overview.ranking.forEach((row, rank) => this.#ranks.set(overview.trials[row], rank));
    return overview;
  }

  /** @param {Trial[]} trials */
  details(trials) {
    return Promise.all(trials.map((trial) => this.#detailsAt(this.#ranks.get(trial) ?? -1)));
  }

  /** @param {number} rank */
  async #detailsAt(rank) {
    const parcel = this.#parcels.findLast(({ first }) => first <= rank);
    if (!parcel) return null;
    parcel.content ??= unpack(parcel.element);
    return (await parcel.content)[rank - parcel.first];
  }
}

/** @param {string} address */
async function ask(address) {
  const response = await fetch(address).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @implements {Source} */
class ServerSource {
  is_live = true;
  #edition = "";

  async overview() {
    const { edition, overview } = await ask(`overview?${this.#edition}`);
    this.#edition = edition;
    return overview;
  }

  /**
   * @param {Trial[]} trials
   * @param {Depth} depth
   */
  details(trials, depth) {
    return ask(`${depth}?${trials.map(({ key }) => key).join(",")}`);
  }
}

/** @returns {Source} */
export function openSource() {
  const embedded = document.getElementById("overview");
  return embedded ? new FileSource(embedded) : new ServerSource();
}
