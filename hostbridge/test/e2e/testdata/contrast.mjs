/** Runs in a page. It lists the visible texts in some elements whose contrast with what is behind them is below 4.5:1. */
export function faintTexts(roots) {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const rgba = (colour) => {
    canvas.clearRect(0, 0, 1, 1);
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data];
  };
  const over = (below, colour, opacity) => below.map((part, i) => part + (colour[i] - part) * (colour[3] / 255) * opacity);
  const luminance = (colour) =>
    colour
      .map((part) => (part <= 10 ? part / 255 / 12.92 : ((part / 255 + 0.055) / 1.055) ** 2.4))
      .reduce((sum, part, i) => sum + part * [0.2126, 0.7152, 0.0722][i], 0);
  // A webview has no background of its own.
  const page = getComputedStyle(document.documentElement).getPropertyValue("--vscode-editor-background") || "white";

  // What VS Code draws unasked: a file's text, and the counts and subtitles that it adds to an extension's.
  const editorsOwn = ".monaco-editor, .monaco-count-badge, .chat-thinking-title-detail-text, .chat-confirmation-widget-title small";

  const faint = new Set();
  for (const element of roots.flatMap((root) => [root, ...root.querySelectorAll("*")])) {
    const text = [...element.childNodes].map((node) => (node.nodeType === Node.TEXT_NODE ? node.data : "")).join("").trim();
    if (!text || !element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    if (element.closest(`:disabled, [aria-disabled=true], ${editorsOwn}`)) continue;
    const styles = [];
    for (let at = element; at; at = at.parentElement) styles.unshift(getComputedStyle(at));
    let [behind, opacity] = [rgba(page).slice(0, 3), 1];
    for (const style of styles) {
      opacity *= style.opacity;
      behind = over(behind, rgba(style.backgroundColor), opacity);
    }
    const [low, high] = [behind, over(behind, rgba(styles.at(-1).color), opacity)].map(luminance).sort((a, b) => a - b);
    const ratio = (high + 0.05) / (low + 0.05);
    if (ratio < 4.5) faint.add(`${ratio.toFixed(2)}:1 in .${element.className}: ${text.slice(0, 40)}`);
  }
  return [...faint];
}
