//go:build browser

package page

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

// browser is headless Chromium, through chromedriver on loopback.
type browser struct {
	t   *testing.T
	url string
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	driver := exec.Command("chromedriver", "--port=0")
	output, err := driver.StdoutPipe()
	if err := cmp.Or(err, driver.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(driver.Process.Kill(), driver.Wait()) })
	b := &browser{t: t}
	for lines := bufio.NewScanner(output); b.url == "" && lines.Scan(); {
		if _, port, found := strings.Cut(lines.Text(), "successfully on port "); found {
			b.url = "http://127.0.0.1:" + strings.TrimSuffix(port, ".") + "/session"
		}
	}
	flags := strings.Fields("--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync")
	options := map[string]any{"args": append(flags, "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1200,900")}
	session := b.call("POST", "", map[string]any{"capabilities": map[string]any{"alwaysMatch": map[string]any{"goog:chromeOptions": options}}})
	b.url += "/" + session.(map[string]any)["sessionId"].(string)
	t.Cleanup(func() { b.call("DELETE", "", map[string]any{}) })
	return b
}

func (b *browser) call(method, path string, body map[string]any) any {
	b.t.Helper()
	text, _ := json.Marshal(body)
	request, _ := http.NewRequest(method, b.url+path, bytes.NewReader(text))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	var answer struct{ Value any }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || response.StatusCode != http.StatusOK {
		b.t.Fatalf("%s: %v %v", path, err, answer.Value)
	}
	return answer.Value
}

func (b *browser) expect(what, expression string) {
	b.t.Helper()
	if got := b.call("POST", "/execute/sync", map[string]any{"script": helpers + "return " + expression, "args": []any{}}); got != true {
		b.t.Errorf("%s: got %v", what, got)
	}
}

func (b *browser) press(key string) {
	keys := []any{map[string]any{"type": "keyDown", "value": key}, map[string]any{"type": "keyUp", "value": key}}
	b.call("POST", "/actions", map[string]any{"actions": []any{map[string]any{"type": "key", "id": "keys", "actions": keys}}})
}

func (b *browser) emulate(media, scheme string) {
	b.call("POST", "/goog/cdp/execute", map[string]any{"cmd": "Emulation.setEmulatedMedia", "params": map[string]any{
		"media": media, "features": []any{map[string]any{"name": "prefers-color-scheme", "value": scheme}},
	}})
}

// The contrast is WCAG's.
const helpers = `
const all = selector => [...document.querySelectorAll(selector)];
const light = colour => colour.match(/[\d.]+/g).slice(0, 3).map(v => (v /= 255) <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
  .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
const ground = e => getComputedStyle(e).backgroundColor == 'rgba(0, 0, 0, 0)' ? ground(e.parentElement) : getComputedStyle(e).backgroundColor;
const contrast = e => { const a = light(getComputedStyle(e).color), b = light(ground(e)); return Math.max(a / b, b / a) };
`

func TestInChromium(t *testing.T) {
	const tab, enter = "\ue004", "\ue007"
	decision, dir := writeReports(t, 2, true)
	var out bytes.Buffer
	if err := HTML(&out, decision, dir); err != nil {
		t.Fatal(err)
	}
	testfiles.WriteInto(t, dir, map[string]string{"report.html": out.String()})
	b := startBrowser(t)
	b.call("POST", "/url", map[string]any{"url": "file://" + dir + "/report.html"})
	b.expect("the verdict comes first", "document.body.innerText.trim().startsWith('✕ Refused') && document.title.startsWith('Refused')")
	b.expect("nothing is fetched", "performance.getEntriesByType('resource').length == 0")
	b.expect("each status has a sign and a name", "all('.grid td').every(cell => cell.innerText.trim() && cell.firstChild.ariaLabel)")
	b.expect("a grid that fits has no hint", "!all('.more')[0].checkVisibility({visibilityProperty: true}) || all('.scroll')[0].scrollWidth > all('.scroll')[0].clientWidth")
	b.expect("the page is no wider than the window", "document.documentElement.scrollWidth <= innerWidth")
	for scheme, holds := range map[string]string{"light": "> 0.9", "dark": "< 0.1"} {
		b.emulate("screen", scheme)
		b.expect(scheme+" ground", "light(ground(document.body)) "+holds)
		b.expect(scheme+" contrast", "all('h1, p, a, td, th, dt, dd, .mark, .link *, pre').every(e => contrast(e) >= 4.5)")
	}

	b.call("POST", "/execute/sync", map[string]any{"script": "document.querySelector('.scroll').focus()", "args": []any{}})
	b.press(tab)
	b.expect("the keyboard reaches the grid, visibly", "document.activeElement.hash == '#run-0' && getComputedStyle(document.activeElement).outlineStyle == 'solid'")
	b.expect("a run starts closed", "!all('#run-0')[0].checkVisibility()")
	b.press(enter)
	b.expect("its link opens it", "all('#run-0')[0].checkVisibility()")

	b.emulate("print", "dark")
	b.expect("print is light, with closed runs open", "light(ground(document.body)) > 0.9 && all('#run-1')[0].checkVisibility()")
}

func TestInChromiumOnAPhone(t *testing.T) {
	const shift, tab, enter = "\ue008", "\ue004", "\ue007"
	decision, dir := writeMatrix(t)
	var out bytes.Buffer
	if err := HTML(&out, decision, dir); err != nil {
		t.Fatal(err)
	}
	testfiles.WriteInto(t, dir, map[string]string{"report.html": out.String()})
	b := startBrowser(t)
	b.call("POST", "/goog/cdp/execute", map[string]any{"cmd": "Emulation.setDeviceMetricsOverride", "params": map[string]any{
		"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": true,
	}})
	b.call("POST", "/url", map[string]any{"url": "file://" + dir + "/report.html"})
	b.expect("the first screen has what was tested and what failed", "all('header dd, header li').every(e => e.getBoundingClientRect().bottom < 844)")
	b.expect("everything opens", "all('details').every(e => e.open = true)")
	b.expect("the page is no wider than the screen", "document.documentElement.scrollWidth <= 390")
	b.expect("the timeline can be read", "all('.plot span').length > 0 && all('.plot span').every(e => parseFloat(getComputedStyle(e).fontSize) >= 12)")

	b.expect("no cell of a table is narrow", "all('.list td').every(e => e.getBoundingClientRect().width > 250)")
	b.expect("a log shows its end", "all('.end').some(e => e.scrollHeight > e.clientHeight) && all('.end').every(e => Math.abs(e.firstChild.getBoundingClientRect().bottom - e.getBoundingClientRect().bottom) < 2)")
	b.expect("the grid says that it has more", "all('.more')[0].checkVisibility({visibilityProperty: true})")
	b.expect("its headings stay", "(all('.scroll')[0].scrollTop = 200, all('.scroll')[0].scrollTop > 0 && Math.abs(all('thead')[0].getBoundingClientRect().top - all('.scroll')[0].getBoundingClientRect().top) < 2)")
	b.expect("a skip is followed", "(window.from = all('td.skip a').at(-1), from.focus(), true)")
	b.press(enter)
	b.expect("its row is marked", "all('li:target').length == 1 && getComputedStyle(all('li:target')[0]).outlineStyle == 'solid'")
	b.press(tab)
	b.press(enter)
	b.expect("the keyboard is back at its place in the grid", "document.activeElement == from")

	b.expect("the grid scrolls", "(all('.grid tbody a').at(-1).focus(), all('.scroll')[0].scrollLeft = 9999, all('.scroll')[0].scrollLeft > 0)")
	for range 20 {
		keys := []any{
			map[string]any{"type": "keyDown", "value": shift}, map[string]any{"type": "keyDown", "value": tab},
			map[string]any{"type": "keyUp", "value": tab}, map[string]any{"type": "keyUp", "value": shift},
		}
		b.call("POST", "/actions", map[string]any{"actions": []any{map[string]any{"type": "key", "id": "keys", "actions": keys}}})
		b.expect("the focus is clear of the first column", "document.activeElement.getBoundingClientRect().left >= all('.grid tbody th')[0].getBoundingClientRect().right - 1")
	}
}
