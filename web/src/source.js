// Loads the page's data, either from the HTML file itself or from `onward serve`.

/** @param {Element} element holds deflated JSON in Base64 */
function unpack(element) {
  const binary = atob(element.textContent ?? "");
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/**
 * Reads the data that `onward report` embedded in the page. The trials' details are stored in chunks, in
 * order of rank, and a chunk is unpacked only when one of its trials is needed. Call overview() before
 * details().
 * @implements {Source}
 */
class FileSource {
  is_live = false;
  detailsEdition = "";
  /** @type {Map<Trial, number>} */
  #ranks = new Map();
  #chunks = [...document.querySelectorAll("script[data-first-rank]")].map((element) => ({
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
    const chunk = this.#chunks.findLast(({ first }) => first <= rank);
    if (!chunk) return null;
    chunk.content ??= unpack(chunk.element);
    return (await chunk.content)[rank - chunk.first];
  }
}

/** @param {string} address */
async function fetchJson(address) {
  const response = await fetch(address).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * Fetches the data from `onward serve`. It sends the version ("edition") of the overview that it has, so that
 * the server need not repeat an unchanged one.
 * @implements {Source}
 */
class ServerSource {
  is_live = true;
  detailsEdition = "";
  #edition = "";

  async overview() {
    const { edition, details_edition, overview } = await fetchJson(`overview?${this.#edition}`);
    this.#edition = edition;
    this.detailsEdition = details_edition;
    return overview;
  }

  /**
   * @param {Trial[]} trials
   * @param {DetailLevel} level
   */
  details(trials, level) {
    return fetchJson(`${level}?${trials.map(({ key }) => key).join(",")}`);
  }
}

/** @returns {Source} */
export function openSource() {
  const embedded = document.getElementById("overview");
  return embedded ? new FileSource(embedded) : new ServerSource();
}
