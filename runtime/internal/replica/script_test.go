package replica_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

var rewrite = flag.Bool("rewrite", false, "put what the scripts print in place of what they expect")

var forceFlag = regexp.MustCompile(`--force-lead=(\d+)`)

const (
	expectations = "----\n"
	lineWidth    = 110
	firstWitness = "witness"
)

// TestScripts runs each file in testdata. A file is paragraphs. Each has comments and
// commands, and then a line of four dashes and what they must print.
//
//	start M [force=EPOCH] [bootstrap] [sync] [witness=NAME]    a and b are peers; any other's peer is b
//	force M                                                    start it again with the flag that it advises
//	stop M, kill M                                             cleanly, or not
//	write M COUNT                                              records, which the next run may release
//	lose M COUNT                                               the last records of a stopped node's log
//	damage M READABLE                                          so that only the first records can be read
//	copy THING NAME, put NAME THING, wipe THING                a thing is a machine's disk, or "witness"
//	lag M, deliver M                                           the witness's answer to its next swap
//	partition, heal, witness-down, witness-up
//	run [DURATION]                                             two seconds by default
//
// Each paragraph ends with a run, and with what each machine is then doing.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("testdata", "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { runScript(t, path) })
	}
}

func runScript(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s := newScript()
	var paragraphs []string
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		commands, want, _ := strings.Cut(paragraph+"\n", expectations)
		got, err := s.runParagraph(commands)
		if err != nil {
			t.Fatalf("%s%v", commands, err)
		}
		if got != want && !*rewrite {
			t.Fatalf("%s\nprinted\n%s\nand not\n%s", commands, got, want)
		}
		paragraphs = append(paragraphs, commands+expectations+got)
	}
	if *rewrite {
		if err := os.WriteFile(path, []byte(strings.Join(paragraphs, "\n")), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

type script struct {
	world
	printed   strings.Builder
	disks     map[string]disk
	registers map[string]register.Value
}

func newScript() *script {
	s := &script{disks: map[string]disk{}, registers: map[string]register.Value{}}
	s.world = world{out: &s.printed, witnesses: map[string]register.Value{}, acked: map[record]bool{}}
	return s
}

func (s *script) runParagraph(commands string) (string, error) {
	s.printed.Reset()
	for line := range strings.Lines(commands + "run\n") {
		if strings.HasPrefix(line, "#") {
			continue
		}
		if err := s.do(strings.Fields(line)); err != nil {
			return "", fmt.Errorf("%s: %w", strings.TrimSpace(line), err)
		}
	}
	for _, m := range s.machines {
		s.printed.WriteString(wrap(m.name + " " + s.describe(m)))
	}
	return s.printed.String(), nil
}

func wrap(text string) string {
	var lines strings.Builder
	width := 0
	for _, word := range strings.Fields(text) {
		switch {
		case width == 0:
		case width+len(word) < lineWidth:
			lines.WriteString(" ")
		default:
			lines.WriteString("\n    ")
			width = len("    ")
		}
		lines.WriteString(word)
		width += len(word) + 1
	}
	return lines.String() + "\n"
}

func (s *script) do(words []string) error {
	command, args := words[0], words[1:]
	switch command {
	case "run":
		return s.runFor(args)
	case "partition", "heal":
		s.partitioned = command == "partition"
	case "witness-down", "witness-up":
		s.witnessDown = command == "witness-down"
	case "start":
		return s.startWith(s.machine(args[0]), args[1:])
	case "force":
		return s.followAdvice(s.machine(args[0]))
	case "lag":
		s.machine(args[0]).lags = true
	case "deliver":
		return s.machine(args[0]).deliver()
	case "kill":
		s.kill(s.machine(args[0]))
	case "stop":
		s.machine(args[0]).replica.Retire()
		return s.run(time.Second)
	case "write", "lose", "damage":
		return s.changeLog(command, s.machine(args[0]), args[1])
	case "copy":
		s.copy(args[0], args[1])
	case "put":
		s.put(args[0], args[1])
	case "wipe":
		s.put("nothing", args[0])
	default:
		return errors.New("unknown command")
	}
	return nil
}

func (s *script) runFor(args []string) error {
	if len(args) == 0 {
		return s.run(2 * time.Second)
	}
	d, err := time.ParseDuration(args[0])
	if err != nil {
		return err
	}
	return s.run(d)
}

func (s *script) startWith(m *machine, options []string) (err error) {
	m.config = replica.Config{HasPeer: true}
	m.witness = firstWitness
	for _, option := range options {
		switch name, value, _ := strings.Cut(option, "="); name {
		case "force":
			m.config.Force, err = strconv.ParseUint(value, 10, 64)
		case "bootstrap":
			m.config.Bootstrap = true
		case "sync":
			m.config.Sync = true
		case "witness":
			m.witness = value
		default:
			return errors.New("unknown option")
		}
	}
	s.start(m)
	return err
}

func (s *script) followAdvice(m *machine) (err error) {
	advised := forceFlag.FindStringSubmatch(m.replica.Follower.WaitsFor())
	if advised == nil {
		return errors.New("it does not advise force")
	}
	m.config.Force, err = strconv.ParseUint(advised[1], 10, 64)
	s.kill(m)
	s.start(m)
	return err
}

func (s *script) changeLog(command string, m *machine, number string) error {
	count, err := strconv.Atoi(number)
	switch {
	case err != nil:
		return err
	case command == "write":
		return s.write(m, count)
	case command == "lose":
		m.log = m.log[:len(m.log)-count]
	default:
		m.damaged = true
		m.readable = count
	}
	return nil
}

func (s *script) copy(thing, name string) {
	if thing == firstWitness {
		s.registers[name] = s.witnesses[thing]
	} else {
		s.disks[name] = s.machine(thing).clone()
	}
}

func (s *script) put(name, thing string) {
	if thing == firstWitness {
		s.witnesses[thing] = s.registers[name]
	} else {
		s.machine(thing).disk = s.disks[name].clone()
	}
}
