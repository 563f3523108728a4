// Saves text and pictures as files.

/** What a picture takes from the page's style sheets, which a file does not have. */
const PAINT = [
  "color",
  "display",
  "dominant-baseline",
  "fill",
  "fill-opacity",
  "font-family",
  "font-size",
  "font-style",
  "font-weight",
  "marker-end",
  "opacity",
  "paint-order",
  "rx",
  "stroke",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
  "stroke-opacity",
  "stroke-width",
  "text-anchor",
  "vector-effect",
  "visibility",
  "white-space",
];

/** Enough pixels for a slide. */
const PNG_SCALE = 2;

function download(name: string, blob: Blob): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function saveText(name: string, text: string): void {
  download(name, new Blob([text], { type: "text/plain" }));
}

/** The picture as a file of its own. The serialiser escapes all text. */
function standalone(picture: SVGSVGElement): Blob {
  const copy = picture.cloneNode(true) as SVGSVGElement;
  const copies = [copy, ...copy.querySelectorAll<SVGElement>("*")];
  for (const [index, original] of [picture, ...picture.querySelectorAll("*")].entries()) {
    const style = getComputedStyle(original);
    for (const name of PAINT) copies[index]?.style.setProperty(name, style.getPropertyValue(name));
  }
  copy.style.background = getComputedStyle(picture.closest(".app") ?? picture).backgroundColor;
  copy.setAttribute("width", `${picture.clientWidth}`);
  copy.setAttribute("height", `${picture.clientHeight}`);
  return new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
}

async function rasterise(svg: Blob): Promise<Blob> {
  const image = new Image();
  image.src = URL.createObjectURL(svg);
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}

/** Saves the largest picture on the stage, in the format that `name` ends in. */
export async function savePicture(name: string): Promise<void> {
  const area = (picture: Element) => picture.clientWidth * picture.clientHeight;
  const pictures = [...document.querySelectorAll<SVGSVGElement>(".stage svg.picture")];
  const [largest] = pictures.sort((one, other) => area(other) - area(one));
  if (!largest) throw new Error("this tab shows no picture");
  const svg = standalone(largest);
  download(name, name.endsWith(".png") ? await rasterise(svg) : svg);
}
