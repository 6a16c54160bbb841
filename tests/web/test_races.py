"""A visitor who never waits, on a connection whose replies arrive in any order."""

import json
import random
import re

from tests.serving import request

MODELS = ["anova", "binomial", "coefficient", "correlation", "regression", "ttest", "zellner-siow"]
JITTER = """(delays) => {
    const plain = fetch;
    let count = 0;
    const late = (reply) => new Promise((go) => setTimeout(go, delays[count++ % delays.length], reply));
    window.fetch = (...request) => plain(...request).then(late);
}"""
POKE = """([which, how]) => {
    const controls = `#rail .choices button, #tabs button:not([data-value=mesh]), #rail select:not(#model),
        #inputs input, #prior input, [data-action=reset], [data-action=theme]`;
    const usable = (control) => control.offsetParent && !control.closest("[inert], [data-name=method]");
    const all = [...document.querySelectorAll(controls)].filter(usable);
    const control = all[Math.floor(which * all.length)];
    if (control.tagName === "BUTTON") control.click();
    else if (control.tagName === "SELECT") {
        control.selectedIndex = Math.floor(how * control.length);
        control.dispatchEvent(new Event("change", { bubbles: true }));
    } else {
        const value = control.type === "range" ? Math.floor(how * 200) : ["", "2", "0.5", "12"][Math.floor(how * 4)];
        control.focus();
        control.value = value;
        control.dispatchEvent(new Event("input", { bubbles: true }));
        control.blur();
    }
    return `${control.id || control.textContent} ${control.value}`;
}"""
OPEN = """async (link) => ((await import("/assets/state.js")).open({ link, state: null }, `/${link}`), link)"""
SHOWN = """async () => ({
    state: (await import("/assets/state.js")).state,
    dark: document.documentElement.dataset.theme === "dark",
    stale: document.body.classList.contains("stale"),
    dimmed: [...document.querySelectorAll(".awaited, .outdated:not(details:not([open]) *)")].map((part) => part.id),
    texts: Object.fromEntries(["outcome", "headline"].map((id) => [id, document.getElementById(id).textContent])),
    figure: JSON.stringify(document.querySelector(`#stage-${stage.dataset.view} .plot`)?.data),
    boxes: [...document.querySelectorAll("#rail .field:not([data-name=paste]) :is(input[type=text], select)")].map(
        (box) => [box.closest(".field").dataset.group, box.closest(".field").dataset.name, box.value]),
})"""


def text_of(part):
    if isinstance(part, dict):
        return text_of(part["props"].get("children") or "")
    return part if isinstance(part, str) else "".join(map(text_of, part))


def arrays(traces):
    return set(re.findall(r'"bdata": ?"(.*?)"', traces))


def act(page, chance, files):
    draw = chance.random()
    if draw < 0.1:
        return page.select_option("#model", chance.choice(MODELS))
    if draw < 0.2:
        link = chance.choice(MODELS)
        return page.evaluate(OPEN, link)
    if draw < 0.25:
        return page.set_input_files("input[type=file]", chance.choice(files))
    if draw < 0.3:  # The first entry is the blank page that the tab began on.
        return page.evaluate("navigation.canGoBack && navigation.back().committed.then(() => 'back', () => {})")
    return page.evaluate(POKE, [chance.random(), chance.random()])


def check(visitor):
    """The page must show what a patient visitor with the same state would see."""
    shown = visitor.settle().page.evaluate(SHOWN)
    view, verdict = (
        request(visitor.address, queue, state=shown["state"], dark=shown["dark"]) for queue in ("view", "verdict")
    )
    assert shown["stale"] == ("problem" in view)
    for group, name, text in shown["boxes"]:
        wanted = view["values"].get(group, {}).get(name, text)
        assert text == wanted, (group, name, text, wanted)
    if not shown["stale"]:
        assert shown["dimmed"] == []
        assert shown["texts"] == {name: text_of((view["parts"] | verdict["parts"])[name]) for name in shown["texts"]}
        staged = [each for name, each in (view["figures"] | verdict["figures"]).items() if name.startswith("stage-")]
        assert arrays(shown["figure"]) == arrays(json.dumps(staged[0][0]["data"]))


def rush(visitor, seed, rounds, files):
    chance = random.Random(seed)
    visitor.open().page.evaluate(JITTER, chance.choices([0, 0, 30, 120], k=97))
    for _ in range(rounds):
        for _ in range(chance.randint(2, 4)):
            print(act(visitor.page, chance, files))
            visitor.page.wait_for_timeout(chance.choice([0, 20, 100]))
        check(visitor)


def test_the_page_ends_on_the_last_state(visitor, data):
    rush(visitor, 1, 12, [data / "slope.csv", data / "factorial.csv"])
