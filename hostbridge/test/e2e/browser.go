//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"odw-wasm/hostbridge/test/hosttest"
)

// Page is a page of Chromium that reaches only loopback. Its methods take Playwright's selectors,
// wait until one matches something visible, and act on the last match.
type Page struct {
	t   testing.TB
	in  *json.Encoder
	out *json.Decoder
}

// Browser starts the Chromium on PATH, with an empty profile.
func Browser(t testing.TB) Page {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	driver := exec.Command("node", filepath.Join(hosttest.Root(), "hostbridge", "test", "e2e", "testdata", "browser.mjs"), installed(t, "playwright"), chromium)
	driver.Env, driver.Stderr = []string{"HOME=" + t.TempDir()}, t.Output()
	in, err := driver.StdinPipe()
	must(t, err)
	out, err := driver.StdoutPipe()
	must(t, err)
	must(t, driver.Start())
	t.Cleanup(func() {
		_ = in.Close()
		_ = driver.Wait()
	})
	return Page{t, json.NewEncoder(in), json.NewDecoder(out)}
}

// For returns the same page for a subtest, and keeps a screenshot if that fails.
func (p Page) For(t testing.TB) Page {
	p.t = t
	t.Cleanup(func() {
		if t.Failed() {
			p.Screenshot("failed")
		}
	})
	return p
}

// Open goes to an address.
func (p Page) Open(url string) { p.t.Helper(); p.do("open", url) }

// Click clicks an element.
func (p Page) Click(selector string) { p.t.Helper(); p.do("click", selector) }

// DoubleClick clicks twice in one place, whatever is there by the second time.
func (p Page) DoubleClick(selector string) { p.t.Helper(); p.do("doubleClick", selector) }

// RightClick opens an element's menu.
func (p Page) RightClick(selector string) { p.t.Helper(); p.do("rightClick", selector) }

// PointInRow brings the pointer from elsewhere to a row, and rests it on a button that then shows.
func (p Page) PointInRow(row, button string) { p.t.Helper(); p.do("pointInRow", row, button) }

// ClickDuring clicks where the pointer is, with the mouse button down for as long as something else takes.
func (p Page) ClickDuring(meanwhile func()) {
	p.t.Helper()
	p.do("mouseDown")
	meanwhile()
	p.do("mouseUp")
}

// ClickAgain is the second click of a double click.
func (p Page) ClickAgain() { p.t.Helper(); p.do("clickAgain") }

// ClickInRow clicks a button that shows when its row is pointed at. It holds the mouse button down
// for longer than the Workflows view's polling interval, so a row that is redrawn needlessly always loses the click.
func (p Page) ClickInRow(row, button string) {
	p.t.Helper()
	p.PointInRow(row, button)
	p.ClickDuring(func() { time.Sleep(1100 * time.Millisecond) })
}

// ClickOnSight returns at once. As soon as an area has some text and a match of a CSS selector, it clicks at the
// place of that: sooner than anyone could have aimed at it. The area then has the text as its data-clicked.
func (p Page) ClickOnSight(area, selector, text string) {
	p.t.Helper()
	p.do("clickOnSight", area, selector, text)
}

// Fill replaces the text of a field.
func (p Page) Fill(selector, text string) { p.t.Helper(); p.do("fill", selector, text) }

// Text returns what an element shows.
func (p Page) Text(selector string) string {
	p.t.Helper()
	return strings.ReplaceAll(p.do("text", selector), "\u00a0", " ")
}

// Gone waits until nothing matches.
func (p Page) Gone(selector string) { p.t.Helper(); p.do("gone", selector) }

// Count says how many elements match now, without waiting.
func (p Page) Count(selector string) int {
	p.t.Helper()
	count, _ := strconv.Atoi(p.do("count", selector))
	return count
}

// Type puts text where the cursor is.
func (p Page) Type(text string) { p.t.Helper(); p.do("type", text) }

// Press presses keys, such as "Control+S".
func (p Page) Press(keys string) { p.t.Helper(); p.do("press", keys) }

// Resize sets the size of the window.
func (p Page) Resize(width, height int) {
	p.t.Helper()
	p.do("resize", strconv.Itoa(width), strconv.Itoa(height))
}

// Prefer sets the system's colours to "light" or "dark".
func (p Page) Prefer(scheme string) { p.t.Helper(); p.do("prefer", scheme) }

// Faint has a line for each text, in all that matches now, whose contrast is below 4.5:1.
func (p Page) Faint(selector string) string { p.t.Helper(); return p.do("faint", selector) }

// Screenshot keeps a picture in .cache/screenshots, under the test's name.
func (p Page) Screenshot(moment string) {
	p.t.Helper()
	dir := filepath.Join(hosttest.Root(), ".cache", "screenshots")
	must(p.t, os.MkdirAll(dir, 0o755))
	p.do("screenshot", filepath.Join(dir, strings.ReplaceAll(p.t.Name(), "/", "-")+"-"+moment+".png"))
}

func (p Page) do(action ...string) string {
	p.t.Helper()
	must(p.t, p.in.Encode(action))
	var answer struct{ Value, Error string }
	must(p.t, p.out.Decode(&answer))
	if answer.Error != "" {
		p.t.Fatalf("%q: %s", action, answer.Error)
	}
	return answer.Value
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
