// Copy buttons, and the slider of each claim's section.

const CONFIRMATION_MILLISECONDS = 1500;

function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// The button's `data-done` text confirms the copy. If it is refused, the text is offered instead.
async function copyText(button, text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    prompt(button.textContent, text);
    return;
  }
  button.dataset.label ??= button.textContent;
  button.textContent = button.dataset.done;
  setTimeout(() => (button.textContent = button.dataset.label), CONFIRMATION_MILLISECONDS);
}

function addCopyButton(quotation) {
  const copy = quotation.cloneNode(true);
  for (const power of copy.querySelectorAll("sup")) power.prepend("^");
  for (const paragraph of copy.querySelectorAll("p")) paragraph.append("\n");
  const lines = copy.textContent.split("\n").map((line) => line.replaceAll(/ +/g, " ").trim());
  const button = createElement("button", { type: "button", className: "copy" }, "Copy");
  button.dataset.done = "Copied";
  button.addEventListener("click", () => copyText(button, lines.filter(Boolean).join("\n")));
  quotation.prepend(button);
}

function connectSlider(form) {
  const { weight } = form.elements;
  const outputs = form.querySelectorAll("output");
  const showOutput = () => {
    outputs.forEach((output, index) => (output.hidden = index !== weight.valueAsNumber));
    weight.ariaValueText = outputs[weight.valueAsNumber].textContent;
  };
  weight.addEventListener("input", showOutput);
  // A browser may restore a control's value after the page has loaded, with no input event.
  addEventListener("pageshow", () => setTimeout(showOutput));
  showOutput();
  form.hidden = false;
}

document.querySelectorAll("blockquote").forEach(addCopyButton);
document.querySelectorAll("form.slider").forEach(connectSlider);
