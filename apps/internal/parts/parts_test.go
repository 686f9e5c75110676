package parts_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/tandem-platform/tandem/apps/internal/parts"
)

const speed parts.Part = 0

var schema = parts.NewSchema(map[string]parts.Words{"speed": "spd"}, parts.Rules{
	speed: {Name: "speed", Nouns: "speed pace", Alone: "v mph", With: "gps", Less: "smoothed", Last: "estimated", Never: "limit", Units: parts.Speed},
})

func match(t *testing.T, choices parts.Choices, names ...string) *parts.Layout {
	matcher, err := schema.NewMatcher(choices)
	if err != nil {
		t.Fatal(err)
	}
	layout, _ := matcher.Match(names)
	return layout
}

func TestNamesRankByTheirWords(t *testing.T) {
	best := []string{"Speed (mph)", "gpsSpd", "SPEED", "pace", "Smoothed speed", "Wheel pace", "v", "Speed (estimated)"}
	for i, better := range best {
		for _, worse := range best[i+1:] {
			if got := match(t, parts.Choices{}, worse, better).Name(speed); got != better {
				t.Errorf("%q was preferred to %q", got, better)
			}
		}
	}
	for _, name := range []string{"Speed limit", "limit_speed", "speed colour", "battery v", "speedometer", ""} {
		if match(t, parts.Choices{}, name).Has(speed) {
			t.Errorf("%q was taken for a speed", name)
		}
	}
}

func TestAUnitIsFoundInAName(t *testing.T) {
	for name, want := range map[string]string{
		"Speed (km/h)": "km/h", "speed_m_s": "m/s", "SpeedKnots": "knots", "speedkph": "km/h", "Speed in miles per hour": "mph", "MPH": "mph",
		"Speed [GPS, kt]": "knots", "speed km/h (gps)": "km/h", "speed": "", "Speed (rpm)": "",
	} {
		if layout := match(t, parts.Choices{}, name); !layout.Has(speed) || layout.Unit(speed).Name != want {
			t.Errorf("%q has the unit %q", name, layout.Unit(speed).Name)
		}
	}
}

func TestAMeasureIsReadInItsOwnUnit(t *testing.T) {
	for text, want := range map[string]string{"2": "6", "2 km": "2000", "1 500m": "1500", "0,5km": "500", "1,500.5": "4501.5", "-1": "-3", "1,500": "error", "2 kg": "error", "far": "error"} {
		value, err := parts.Length.Read(text, 3)
		if got := fmt.Sprint(value); err == nil && got != want || err != nil && want != "error" {
			t.Errorf("%q gives %s, error %v", text, got, err)
		}
	}
}

func FuzzNames(f *testing.F) {
	f.Add("GPS Speed (km/h)", "speed:x", "speed:x:mph", "1,5 kn")
	f.Fuzz(func(t *testing.T, first, second, choice, cell string) {
		choices := parts.Choices{}
		if choice != "" {
			choices.List = []parts.Choice{{Part: "speed", Name: choice}}
		}
		layout := match(t, choices, first, second)
		if layout == nil {
			return
		}
		row, err := layout.Row([]string{cell, cell})
		if err != nil {
			t.Fatalf("cells that are the same are ambiguous: %v", err)
		}
		if value, given, _ := row.Measure(speed, "", func(parts.Row) byte { return ',' }); given && (!layout.Has(speed) || math.IsNaN(value)) {
			t.Errorf("got %v", value)
		}
	})
}
