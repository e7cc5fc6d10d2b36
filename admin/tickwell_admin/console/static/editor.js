// Makes the script's text area a code editor. Without it, the form works all the same.
"use strict";

{
  const MODES = { node: "javascript", php: "javascript", python2: "python" };
  const area = $("textarea[name=script]");
  const language = $("select[name=language]");
  const mode = () => MODES[language.value] ?? language.value;
  const editor = CodeMirror.fromTextArea(area, {
    mode: mode(),
    theme: "tickwell",
    lineNumbers: true,
    indentUnit: 4,
    screenReaderLabel: area.labels[0].textContent,
    extraKeys: { Tab: (it) => (it.somethingSelected() ? it.indentSelection("add") : it.execCommand("insertSoftTab")) },
  });
  language.addEventListener("change", () => editor.setOption("mode", mode()));
  on("change", "[name=runs]", () => editor.refresh()); // It cannot measure itself while hidden.
}
