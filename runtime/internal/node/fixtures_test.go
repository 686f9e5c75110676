package node

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/journal/vfs"
	"github.com/tandem-platform/tandem/model"
)

// oldFrames returns the frames of one kind in a transcript of package compat. Each must be written as it was.
func oldFrames[Frame interface{ appendTo([]byte) []byte }](t *testing.T, path string, kind block.Kind, parse func(block.Block) (Frame, error)) (frames []Frame) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		raw, _ := hex.DecodeString(strings.TrimSpace(line[1:]))
		if b, err := block.Parse(raw, len(raw)); err != nil {
			t.Fatal(err)
		} else if b.Kind() == kind {
			frame, err := parse(b)
			if err != nil || !bytes.Equal(frame.appendTo(nil), b) {
				t.Errorf("%x is read as %+v, error %v", b, frame, err)
			}
			frames = append(frames, frame)
		}
	}
	if len(frames) == 0 {
		t.Fatalf("%s has no frame of kind %d", path, kind)
	}
	return frames
}

func releases(t *testing.T) []string {
	dirs, _ := filepath.Glob("../compat/testdata/v*")
	if len(dirs) == 0 {
		t.Fatal("no release has fixtures")
	}
	return dirs
}

func TestEveryReleasesSiteFramesKeepTheirMeaning(t *testing.T) {
	for _, dir := range releases(t) {
		path := filepath.Join(dir, "frames", "site.txt")
		primary, _ := ReadFolder(vfs.OS{}, filepath.Join(dir, "pair", "a"))
		if hellos := oldFrames(t, path, kindSiteHello, parseSiteHello); !slices.ContainsFunc(hellos, func(h siteHello) bool { return h.model == "museum" && h.Standby && h.wantsFeed }) {
			t.Errorf("%s: the hellos are %+v", dir, hellos)
		}
		if answers := oldFrames(t, path, kindSiteAnswer, parseSiteAnswer); !slices.ContainsFunc(answers, func(a siteAnswer) bool { return a.feeds && a.Leads && a.Cluster == primary.Cluster }) {
			t.Errorf("%s: the answers are %+v", dir, answers)
		}
		plan := oldFrames(t, path, kindSitePlan, parseSitePlan)[0]
		pulses, acks := oldFrames(t, path, kindSitePulse, parseSitePulse), oldFrames(t, path, kindSiteAck, parseSiteAck)
		if stable := acks[len(acks)-1].stable; !plan.Snapshot || plan.Parted || stable <= plan.Base.Seq || pulses[len(pulses)-1].stable != stable {
			t.Errorf("%s: after the plan %+v, the pulses are %+v and the acks %+v", dir, plan, pulses, acks)
		}
	}
}

// A join of another version is refused before any of these is sent; package compat tests that.
func TestEveryReleasesFramesKeepTheirMeaning(t *testing.T) {
	for _, dir := range releases(t) {
		path := filepath.Join(dir, "frames", "replication.txt")
		primary, _ := ReadFolder(vfs.OS{}, filepath.Join(dir, "pair", "a"))
		a := oldFrames(t, path, kindAccept, parseAccept)[0]
		if schema, err := model.Decode(a.schema); err != nil || schema.Name != "museum" || a.primary.Folder != primary.ID || a.epoch != 2 || !a.seed {
			t.Errorf("%s: the accept is %+v, error %v", dir, a, err)
		}
		if d := oldFrames(t, path, kindDigest, parseDigest)[0]; d.seq != a.base.Seq {
			t.Errorf("%s: the digest %+v does not end the snapshot at %v", dir, d, a.base)
		}
		if pulses := oldFrames(t, path, kindPulse, parsePulse); !slices.ContainsFunc(pulses, func(p pulse) bool { return p.epoch == 3 && p.stable >= a.base.Seq }) {
			t.Errorf("%s: none of the pulses %+v is of the epoch that names the backup", dir, pulses)
		}
		acks := oldFrames(t, path, kindAck, parseAck)
		if last := acks[len(acks)-1]; !last.installed || last.Held <= a.base.Seq || slices.ContainsFunc(acks, func(a ack) bool { return a.Written > a.Held || a.Synced > a.Written }) {
			t.Errorf("%s: the acks are %+v", dir, acks)
		}
	}
}
