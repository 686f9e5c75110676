package interfaces

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// timeCommand times one of Tandem's programs, from its start to its end, on a file of b.Lines lines.
func (b *bench) timeCommand(ctx context.Context, pkg string, input io.Reader, arguments ...string) (float64, error) {
	program, err := b.Program(ctx, pkg)
	if err != nil {
		return 0, err
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, program, arguments...)
	command.Stdin = input
	command.Stderr = &complaints
	command.Env = append(os.Environ(), "TMPDIR="+b.dir)
	rate, err := trial.PerSecond(b.Lines, command.Run)
	if err != nil {
		err = fmt.Errorf("%w: %s", err, complaints.Bytes())
	}
	return rate, err
}

func (b *bench) send(ctx context.Context) (float64, error) {
	name := filepath.Join(b.dir, "messages.jsonl")
	if err := os.WriteFile(name, b.appendLines(nil, b.take(b.Lines), b.Lines), 0o600); err != nil {
		return 0, err
	}
	input, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer input.Close()
	return b.timeCommand(ctx, module+"apps/tandem", input, "send", b.http, b.app.in.Name, b.app.messageName)
}

func (b *bench) positionsFile() string { return filepath.Join(b.dir, "positions.csv") }

// replay runs a system of its own.
func (b *bench) replay(ctx context.Context) (float64, error) {
	routes := []byte("route_id,latitude,longitude\n")
	for _, route := range b.app.plan.Routes() {
		for _, point := range route.Rule.Lines[0] {
			routes = fmt.Appendf(routes, "%s,%f,%f\n", route.ID, point.Lat, point.Lon)
		}
	}
	routeOf := maps.Collect(b.app.plan.Vehicles())
	positions := []byte("vehicle_id,timestamp,latitude,longitude,route_id\n")
	for number := range uint64(b.Lines) {
		route := b.app.plan.Routes()[routeOf[b.app.fix(number).Vehicle.String()]].ID
		positions = b.app.appendFix(positions, number, &[...]string{"", ",", ",", ","})
		positions = append(append(append(positions, ','), route.String()...), '\n')
	}
	routesFile := filepath.Join(b.dir, "routes.csv")
	err := errors.Join(os.WriteFile(routesFile, routes, 0o600), os.WriteFile(b.positionsFile(), positions, 0o600))
	if err != nil {
		return 0, err
	}
	return b.timeCommand(ctx, b.app.pkg, nil, "replay", "--positions", b.positionsFile(), "--routes", routesFile, "--corridor=40")
}

// bareReplay only parses the file.
func (b *bench) bareReplay(context.Context) (float64, error) {
	file, err := os.Open(b.positionsFile())
	if err != nil {
		return 0, err
	}
	defer file.Close()
	rows := csv.NewReader(bufio.NewReaderSize(file, 64<<10))
	rows.ReuseRecord = true
	return trial.PerSecond(b.Lines, func() error {
		_, err := rows.Read() // the headings
		for i := 0; i < b.Lines && err == nil; i++ {
			err = parseRow(rows)
		}
		return err
	})
}

func parseRow(rows *csv.Reader) error {
	cells, err := rows.Read()
	if err != nil {
		return err
	}
	_, badTime := time.Parse(time.RFC3339, cells[1])
	_, badLat := strconv.ParseFloat(cells[2], 64)
	_, badLon := strconv.ParseFloat(cells[3], 64)
	return errors.Join(badTime, badLat, badLon)
}
