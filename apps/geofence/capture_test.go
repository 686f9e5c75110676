package main

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/servetest"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

// answer returns the first column of a query's rows, or its error.
func answer(t *testing.T, file, query string) string {
	db, err := sql.Open("sqlite", "file:"+file+"?mode=ro")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var answer string
	err = db.QueryRowContext(t.Context(), "WITH answer AS ("+strings.TrimSuffix(query, ";")+") SELECT group_concat(vehicle, ' ') FROM answer").Scan(&answer)
	if err != nil {
		return err.Error()
	}
	return answer
}

func TestTheWarehouseOfAReplayAnswersTheManualsQuestions(t *testing.T) {
	program, tool := launchtest.Build(t, "."), launchtest.Build(t, "../tandem")
	manual, err := os.ReadFile("../../docs/cdc.md")
	if err != nil {
		t.Fatal(err)
	}
	inFolderOf(t, map[string]string{
		"line.geojson": equator,
		"yard.geojson": `{"type":"Polygon","coordinates":[[[0.04,-0.01],[0.06,-0.01],[0.06,0.01],[0.04,0.01],[0.04,-0.01]]]}`,
		"p.csv":        "vehicle,time,lat,lon\nstray,60,1,0.05\nparked,60,0,0.05\nx');--,60,0,0.01\n",
	})
	run(t, program, strings.Fields("replay --positions p.csv --routes line.geojson --zones yard.geojson --confirm 1 --data run")...)
	run(t, tool, strings.Fields("cdc --from run/processor-a --to sqlite:fleet.db --once")...)
	answers := []string{answer(t, "fleet.db", "SELECT id AS vehicle FROM vehicle ORDER BY id")}
	for _, query := range regexp.MustCompile(`(?s)SELECT v\.id AS vehicle.*?;`).FindAllString(string(manual), -1) {
		answers = append(answers, answer(t, "fleet.db", query))
	}
	if got := strings.Join(answers, " | "); got != "parked stray x');-- | stray | parked" {
		t.Errorf("the answers are %s", got)
	}
}

func TestServeKeepsAWarehouseThroughAFailover(t *testing.T) {
	needProc(t)
	file := filepath.Join(t.TempDir(), "fleet.db")
	s := servetest.Start(t, "--register", "--cdc-to", "sqlite:"+file)
	for fixes := 1; fixes <= 2; fixes++ {
		insist(t, http.MethodPost, fmt.Sprintf("%s/?id=bus&lat=50&lon=5&timestamp=%d", s.Devices, 1_700_000_000+fixes), "")
		await(t, "the fix", func() bool {
			return answer(t, file, "SELECT id || fixes AS vehicle FROM vehicle") == fmt.Sprint("bus", fixes)
		})
		if fixes == 1 {
			killPrimary(t, s, "processor")
		}
	}
	await(t, "the gauge of lag", func() (found bool) {
		for _, node := range nodesOf(s, "processor") {
			metrics, _ := fetch(t.Context(), http.DefaultClient, http.MethodGet, "http://"+node.Admin.Address+"/metrics", "")
			found = found || strings.Contains(string(metrics), "\ncdc_lag_records 0\n")
		}
		return found
	})
}
