package files

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/tandem-platform/tandem/apps/geofence/internal/realtime"
	"github.com/tandem-platform/tandem/apps/internal/content"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// readRealtime reads a snapshot of a GTFS-realtime feed in protobuf, or any number of them in JSON.
func (p *positions) readRealtime(source io.Reader) error {
	buffered := bufio.NewReader(source)
	if head, _ := buffered.Peek(sniffBytes / 4); !jsonStart.Match(bytes.TrimSpace(content.Head(head))) {
		snapshot, err := content.ReadAll(p.name, buffered, realtime.MaxBytes)
		if err != nil {
			return err
		}
		return p.takeSnapshot(snapshot, 1)
	}
	number := 0
	for snapshot, err := range content.JSONValues(content.AsUTF8(buffered), realtime.MaxBytes, content.TooLarge("it", realtime.MaxBytes)) {
		if number++; err != nil {
			return fmt.Errorf("%s: snapshot %d: %w", p.name, number, err)
		} else if err := p.takeSnapshot(snapshot, number); err != nil {
			return err
		}
	}
	return nil
}

func (p *positions) takeSnapshot(snapshot []byte, number int) error {
	at := place{feature: fmt.Sprint("snapshot ", number)}
	fixes, skipped, err := realtime.Fixes(snapshot)
	if err != nil {
		return p.locate(at, err)
	}
	for _, cause := range skipped {
		p.skip(BadRow, at, cause)
	}
	for i := range fixes {
		switch fix := &fixes[i]; {
		case p.options.Vehicle != "" && table.ID(fix.Vehicle.String()) != p.options.Vehicle:
			p.skip(OtherVehicle, at, nil)
		case fix.At.IsZero():
			p.skip(NoTime, at, nil)
		default:
			if err := p.take(fix); err != nil {
				return err
			}
		}
	}
	return nil
}
