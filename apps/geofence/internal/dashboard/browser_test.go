package dashboard_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

const patience = time.Minute

// eventually tries until there is no error.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if err := try(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func startChromium(t *testing.T) context.Context {
	t.Helper()
	program, err := exec.LookPath("chromium")
	launchtest.Need(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(release)
	browser, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	return browser
}

// tab is the page, used as a person would. Its test fails if the page logs an
// error, or asks for anything, that the test has not allowed.
type tab struct {
	t   *testing.T
	ctx context.Context

	mutex            sync.Mutex
	errors, requests []string
	allowedErrors    []string // a part of each
	allowedURLs      []string // the start of each
}

// screen is a size of window, in CSS pixels.
type screen struct {
	name          string
	width, height int64
}

var (
	desktop = screen{"desktop", 1280, 800}
	phone   = screen{"phone", 375, 667}
)

func openTab(browser context.Context, t *testing.T, url, place string) *tab {
	t.Helper()
	return desktop.open(browser, t, url, place)
}

func (s screen) open(browser context.Context, t *testing.T, url, place string) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser)
	p := &tab{t: t, ctx: ctx, allowedURLs: []string{url + "/", "data:image/svg+xml"}} // Chromium's own icons are data URLs
	t.Cleanup(func() {
		closeTab()
		p.review()
	})
	if err := chromedp.Listen(ctx, p.record); err != nil {
		t.Fatal(err)
	}
	p.do(chromedp.EmulateViewport(s.width, s.height), chromedp.Navigate(url+"/"+place))
	p.see("#connection", "Live")
	return p
}

func (p *tab) record(event any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		p.requests = append(p.requests, e.Request.URL)
	case *runtime.EventExceptionThrown:
		details, _ := json.Marshal(e.ExceptionDetails)
		p.errors = append(p.errors, string(details))
	case *runtime.EventConsoleAPICalled:
		p.errors = append(p.errors, fmt.Sprint("a call of console.", e.Type))
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			p.errors = append(p.errors, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

func (p *tab) review() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, text := range p.errors {
		if !slices.ContainsFunc(p.allowedErrors, func(part string) bool { return strings.Contains(text, part) }) {
			p.t.Errorf("the console has %s", text)
		}
	}
	for _, url := range p.requests {
		if !slices.ContainsFunc(p.allowedURLs, func(start string) bool { return strings.HasPrefix(url, start) }) {
			p.t.Errorf("the page asked for %s", url)
		}
	}
	if len(p.requests) == 0 {
		p.t.Error("no requests were recorded")
	}
}

func run[T any](p *tab, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, chromedp.Steps(steps...))
}

// shown is a script for the elements that match and can be seen.
func shown(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())", selector)
}

func (p *tab) text(selector string) string {
	p.t.Helper()
	return run(p, chromedp.Evaluate[string](shown(selector)+`.map(e => e.innerText).join(" ").replace(/\s+/g, " ")`))
}

func (p *tab) see(selector, want string) {
	p.t.Helper()
	eventually(p.t, func() error {
		p.t.Helper()
		if got := p.text(selector); !strings.Contains(got, want) {
			return fmt.Errorf("%s says %q; want %q", selector, got, want)
		}
		return nil
	})
}

// find waits for an element that has some text, and returns its middle.
func (p *tab) find(selector, text string) image.Point {
	p.t.Helper()
	var found []int
	eventually(p.t, func() error {
		found = run(p, chromedp.Evaluate[[]int](fmt.Sprintf(`%s.filter(e => e.textContent.includes(%q)).flatMap(e => {
			const box = e.getBoundingClientRect();
			return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
		})`, shown(selector), text)))
		if len(found) == 0 {
			return fmt.Errorf("there is no %s with %q; the card says %q", selector, text, p.text("#card"))
		}
		return nil
	})
	return image.Pt(found[0], found[1])
}

func (p *tab) hover(at image.Point) {
	p.t.Helper()
	p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, float64(at.X), float64(at.Y)))
}

func (p *tab) clickAt(at image.Point) {
	p.t.Helper()
	p.hover(at)
	p.do(chromedp.MouseClickXY(float64(at.X), float64(at.Y)))
}

// reach waits for an element that has some text, scrolls until nothing covers it, and returns its middle.
func (p *tab) reach(selector, text string) image.Point {
	p.t.Helper()
	var found []int
	eventually(p.t, func() error {
		found = run(p, chromedp.Evaluate[[]int](fmt.Sprintf(`%s.filter(e => e.textContent.includes(%q)).slice(0, 1).flatMap(e => {
			for (const block of ["nearest", "center"]) {
				e.scrollIntoView({ block });
				const box = e.getClientRects()[0];
				const middle = [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
				if (e.contains(document.elementFromPoint(...middle))) return middle;
			}
			return [];
		})`, shown(selector), text)))
		if len(found) == 0 {
			return fmt.Errorf("no %s with %q can be reached; the page says %q", selector, text, p.text("#card, dialog"))
		}
		return nil
	})
	return image.Pt(found[0], found[1])
}

func (p *tab) click(selector, text string) {
	p.t.Helper()
	at := p.reach(selector, text)
	p.do(chromedp.MouseClickXY(float64(at.X), float64(at.Y)))
}

func (p *tab) drag(from, to image.Point) {
	p.t.Helper()
	p.do(chromedp.DragAndDropXY(float64(from.X), float64(from.Y), float64(to.X), float64(to.Y)))
}

// until waits for a script to be true.
func (p *tab) until(script string) {
	p.t.Helper()
	eventually(p.t, func() error {
		if !run(p, chromedp.Evaluate[bool]("Boolean("+script+")")) {
			return fmt.Errorf("it is not true that %s; the page says %q", script, p.text("#card, dialog"))
		}
		return nil
	})
}

func (p *tab) seeCount(selector string, want int) {
	p.t.Helper()
	p.until(fmt.Sprint(shown(selector), ".length === ", want))
}

func (p *tab) seeValue(selector, want string) {
	p.t.Helper()
	p.until(fmt.Sprintf("%s[0]?.value === %q", shown(selector), want))
}

// seeClear waits until an element is on the screen, and clear of another.
func (p *tab) seeClear(selector, of string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`((a, b) => a && b && a.top >= 0 && a.left >= 0 && a.bottom <= innerHeight && a.right <= innerWidth &&
		(a.right <= b.left || a.left >= b.right || a.bottom <= b.top || a.top >= b.bottom))(%s[0]?.getBoundingClientRect(), %s[0]?.getBoundingClientRect())`,
		shown(selector), shown(of)))
}

// set gives a value to a control that is not typed in, such as a menu or a date.
func (p *tab) set(selector, value string) {
	p.t.Helper()
	p.find(selector, "")
	p.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`for (const e of %s) {
		e.value = %q;
		for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, { bubbles: true }));
	}`, shown(selector), value)))
}

// follow returns what a link leads to.
func (p *tab) follow(selector string) string {
	p.t.Helper()
	return get(p.t, run(p, chromedp.Evaluate[string](shown(selector)+"[0].href")))
}

// upload asks for the preview of a file, with the form that is open.
func (p *tab) upload(name, content string) {
	p.t.Helper()
	path := filepath.Join(p.t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		p.t.Fatal(err)
	}
	p.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{path}))
	p.click("#card .primary", "Preview")
}

// fill types over what a field holds.
func (p *tab) fill(selector, keys string) {
	p.t.Helper()
	p.find(selector, "")
	p.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("for (const e of %s) { e.focus(); e.select() }", shown(selector))), chromedp.KeyEvent(keys))
}

// seeColour waits for a pixel of the screen.
func (p *tab) seeColour(at image.Point, want color.RGBA) {
	p.t.Helper()
	eventually(p.t, func() error {
		screen, err := png.Decode(bytes.NewReader(run(p, chromedp.CaptureScreenshot())))
		if err != nil {
			return err
		} else if got := color.RGBAModel.Convert(screen.At(at.X, at.Y)); got != want {
			return fmt.Errorf("the pixel at %v is %v; want %v", at, got, want)
		}
		return nil
	})
}

// awaitPage waits for a navigation to the page, during which a script may fail.
func (p *tab) awaitPage() {
	p.t.Helper()
	eventually(p.t, func() error {
		state, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](`document.getElementById("connection")?.innerText ?? ""`))
		if err == nil && state != "Live" {
			err = fmt.Errorf("the connection is %q", state)
		}
		return err
	})
}
