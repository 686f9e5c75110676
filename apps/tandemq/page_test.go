package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

// startChromium returns a tab, in which all must be done within two minutes.
func startChromium(t *testing.T) context.Context {
	t.Helper()
	program, err := exec.LookPath("chromium")
	launchtest.Need(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*time.Minute)
	t.Cleanup(cancel)
	allocator, release := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(release)
	tab, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	return tab
}

func TestAQueuesPageGoesThroughABacklog(t *testing.T) {
	t.Parallel()
	tab := startChromium(t)
	s := alone(t, []string{"http", "kestrel"})
	s.call("POST", "/v1/queues/q?lines", strings.Repeat("a\n", 120))
	converse(t, s.dial("kestrel"), "get q\r\n", "VALUE q 0 1\r\na\r\nEND\r\n")
	evaluate := func(script string) string {
		result, err := chromedp.Run(tab, chromedp.Evaluate[string](script))
		s.must(err)
		return result
	}
	visit := func(address string) string {
		s.must(chromedp.Do(tab, chromedp.Navigate(address)))
		same(t, "the page's overflow", evaluate("String(Math.max(0, document.documentElement.scrollWidth - innerWidth))"), "0")
		return evaluate(`document.body.innerText.replace(/\s+/g, " ")`)
	}
	follow := func(link string) string {
		return visit(evaluate(fmt.Sprintf("[...document.links].find(a => a.innerText === %q).href", link)))
	}
	page := "http://" + s.Address("http") + "/queues/q"
	for _, size := range [][2]int64{{1280, 800}, {375, 667}} {
		s.must(chromedp.Do(tab, chromedp.EmulateViewport(size[0], size[1])))
		contains(t, visit(page), "Messages 71 to 120, of 120 kept.")
		contains(t, follow("Older"), "Messages 21 to 70")
		contains(t, follow("Latest download"), "Messages 1 to 50", "later, by kestrel")
		contains(t, follow("Newer"), "Messages 51 to 100")
	}
	s.must(s.Nodes[0].Stop())
	s.Restart(s.Nodes[0])
	contains(t, visit(page+"?from=1"), " 2 waiting ", " 1 taken, time unknown ")
}
