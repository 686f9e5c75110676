package dashboard_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"
)

// chooseColumns corrects how a table was understood, before anything is imported.
func chooseColumns(d *desk) {
	const markup = "<u>Colour</u>"
	table := "name,lat,lon,Radius (km),Fence's size," + markup
	for i := range 40 { // so that the preview must scroll
		table += fmt.Sprint(",Remark of the surveyor on visit ", i)
	}
	table += fmt.Sprintf("\n%s,6,%v,2,300,red%s\n", d.id("quarry"), d.lon(), strings.Repeat(",fine", 40))
	d.click("#import", "")
	d.set("[name=kind]", "zone")
	d.upload("sites.csv", table)
	d.see("dialog", "sites.csv: 1 zone would be added, and 0 replaced.")
	d.see("dialog .facts", "radius Radius (km), in km")
	d.see("dialog .unused", "Fence's size "+markup)
	d.see("dialog .unused", "and 12 more")
	d.seeCount("dialog u", 0)
	d.seeCount("dialog .notes", 0)
	d.seeClear("dialog .actions", "dialog header")
	d.seeClear("dialog header", "dialog .actions")
	d.answer("Back")
	d.lacks("zones/" + d.id("quarry"))

	d.fill("[name=column]", "radius=Girth")
	d.click("#card button", "Preview")
	d.see("#card .problem", "Girth")

	d.fill("[name=column]", `--column "radius=Fence's size:ft"`+"\r\rname=1")
	d.click("#card button", "Preview")
	d.see("dialog .facts", "radius Fence's size, in ft")
	d.see("dialog .unused", "Radius (km)")
	d.answer("Import")
	d.see("#card", "Zone "+d.id("quarry")+" Radius 91 m")
}

func pasteColumnChoices(d *desk) {
	for text, want := range map[string][]string{
		" name = Site \n\nlat=3\ndwell=":                  {"name=Site", "lat=3", "dwell="},
		`--column "radius=Radius (km):km"`:                {"radius=Radius (km):km"},
		`--column radius="Radius (km)":km`:                {"radius=Radius (km):km"},
		`--column='name=Driver'\''s site'`:                {"name=Driver's site"},
		`--column "lat=Y pos" --column "lon=X pos"`:       {"lat=Y pos", "lon=X pos"},
		"`--column name=Site`\n“sheet=All depots”":        {"name=Site", "sheet=All depots"},
		`name=Driver's "site"` + "\n" + `"name=6\" pipe"`: {`name=Driver's "site"`, `name=6" pipe`},
	} {
		d.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`window.choices = null;
			void import("./js/lib/columns.js").then((module) => { window.choices = module.columnChoices(%q) })`, text)))
		d.until("window.choices")
		if got := run(d.tab, chromedp.Evaluate[[]string]("window.choices")); !slices.Equal(got, want) {
			d.t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
