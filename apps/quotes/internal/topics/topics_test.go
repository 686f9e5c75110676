package topics

import (
	"strings"
	"testing"
)

func TestEverySymbolHasATopicThatNSQAllows(t *testing.T) {
	broker, err := Parse("nsq://:4150/" + strings.Repeat("p", maxPrefixBytes))
	if err != nil {
		t.Fatal(err)
	}
	taken := map[string]bool{}
	for _, symbol := range []string{"brk.b", "BRK/B", "BRK_2FB", "^GSPC", "../..", strings.Repeat("é", 16), strings.Repeat("é", 15) + "e"} {
		name, err := Named("Symbol." + symbol)
		if err == nil {
			_, err = broker.Open(name)
		}
		if err != nil || taken[name] {
			t.Errorf("%s has the topic %q: %v", symbol, name, err)
		}
		taken[name] = true
	}
}

func TestAWatcherDropsRecentRepeats(t *testing.T) {
	var seen recent
	first, second := []byte(`{"id":"A@1","symbol":"A"}`), []byte(`{"id":"A@2","symbol":"A"}`)
	if !seen.add(first) || !seen.add(second) || seen.add(first) {
		t.Errorf("it has %v", seen)
	}
}
