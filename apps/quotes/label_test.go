package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

// TestRealExports works the labels out again, with nothing of the app's.
func TestRealExports(t *testing.T) {
	r := newRig(t)
	for _, file := range []struct {
		name, symbol, layout string
		close, basis         int
	}{{"WIKI-ORCL-2000.csv", "ORCL", time.DateOnly, 4, 11}, {"nasdaq-GOOG.csv", "GOOG", "01/02/2006", 1, 1}} {
		text, err := os.ReadFile("../../../shared/data/stocks/" + file.name)
		launchtest.Need(t, err)
		rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
		r.must(err)
		price := func(cell string) *big.Rat {
			value, _ := new(big.Rat).SetString(strings.Trim(cell, " $"))
			return value
		}
		var want strings.Builder
		var before *big.Rat
		for _, row := range slices.Backward(rows[1:]) {
			day, err := time.Parse(file.layout, row[0])
			r.must(err)
			now, label, change := price(row[file.basis]), "first", "none"
			if before != nil {
				ratio := new(big.Rat).Quo(now, before)
				label, change = []string{"drop", "flat", "rise"}[now.Cmp(before)+1], ratio.Mul(ratio.Sub(ratio, big.NewRat(1, 1)), big.NewRat(100, 1)).FloatString(6)
			}
			fmt.Fprintln(&want, file.symbol, day.Format(time.DateOnly), price(row[file.close]), change, label)
			before = now
		}

		heading, body, _ := strings.Cut(string(text), "\n")
		oldestFirst := slices.Collect(strings.Lines(strings.TrimSpace(body) + "\n"))
		slices.Reverse(oldestFirst)
		for how, saved := range map[string]string{
			"as it is":     string(text),
			"on Windows":   "\uFEFF" + strings.ReplaceAll(string(text), "\n", "\r\n"),
			"in Germany":   strings.NewReplacer(",", ";", ".", ",").Replace(string(text)),
			"with a title": "Prices\n\n" + strings.ReplaceAll(strings.ToUpper(string(text)), ",", "\t") + "\n\n",
			"oldest first": heading + "\n" + strings.Join(oldestFirst, ""),
		} {
			var got strings.Builder
			for line := range strings.Lines(r.quotes("label", r.write(file.name, saved))) {
				var q struct {
					Symbol, Date, Label string
					Close               json.Number
					Change              json.Number `json:"change_percent"`
				}
				r.must(json.Unmarshal([]byte(line), &q))
				change := "none"
				if q.Change != "" {
					change = price(q.Change.String()).FloatString(6)
				}
				fmt.Fprintln(&got, q.Symbol, q.Date, price(q.Close.String()), change, q.Label)
			}
			r.same(file.name+" "+how, got.String(), want.String())
		}
	}
}

func TestLabel(t *testing.T) {
	r := newRig(t)
	path := r.write("x.csv", "ticker,date,close\n\"a\"\"\\\",2024-01-03,9.5\n\"a\"\"\\\",2024-01-02,10\nb,2024-01-02,1\nb,2024-01-04,2\n")
	r.same("all", r.quotes("label", path, "--through", "2024-01-03"), `{"id":"A\"\\@2024-01-02","symbol":"A\"\\","date":"2024-01-02","close":10,"change_percent":null,"label":"first"}
{"id":"B@2024-01-02","symbol":"B","date":"2024-01-02","close":1,"change_percent":null,"label":"first"}
{"id":"A\"\\@2024-01-03","symbol":"A\"\\","date":"2024-01-03","close":9.5,"change_percent":-5,"label":"drop"}
`)
	last := `{"id":"B@2024-01-04","symbol":"B","date":"2024-01-04","close":2,"change_percent":100,"label":"rise"}` + "\n"
	r.same("a large move", r.quotes("label", path, "--min-move", "5.1"), last)
	r.same("one symbol, from a day", r.quotes("label", path, "--symbols", "b", "--from", "2024-01-03"), last)
	if output, err := r.try("label", path, r.write("y.csv", "date,close\n01/02/2024,1\n")); output != "" || !strings.Contains(fmt.Sprint(err), "--date-order") {
		t.Errorf("a date that can be read two ways gave %q and %v", output, err)
	}
}
