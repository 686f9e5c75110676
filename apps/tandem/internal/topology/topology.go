// Package topology reads the file that tells "tandem up" which apps to run.
package topology

import (
	"fmt"
	"math"
	"slices"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/model"
)

const (
	maxFileBytes = 1 << 20
	maxApps      = 32
)

// Topology is some apps on one host.
type Topology struct {
	Dir  string // where packages are built, and nodes run
	Apps []App
}

// App is a pair, or a node alone.
type App struct {
	Name string    // empty for the one app of "tandem pair"
	Pos  model.Pos // where it is declared, if in a file

	Package string   // as "go build" takes it; or else
	Command []string // a program and its first arguments

	Alone         bool
	Shards        int    // 0 if the app is not split
	Port          int    // see Ports; 0 if any will do
	Data          string // the parent of its nodes' folders and their witness's
	Flags         []Flag
	Subscriptions []Subscription
	Calls         []Subscription // the channels on which it sends requests, and the apps that answer
}

// Flag is an argument for each of an app's nodes.
type Flag struct {
	Text string
	Name string // of the setting that it comes from, if any
	Pos  model.Pos
}

// Subscription joins one of an app's channels to another app.
type Subscription struct {
	Channel, App string
	Pos          model.Pos
}

// A node's other ports, as distances from its --listen port.
const (
	adminOffset = 10
	httpOffset  = 1000
)

// MaxPort is the highest that an app's Port may be.
const MaxPort = math.MaxUint16 - httpOffset - adminOffset

// MaxShards is the most that an app may have here, which keeps its --listen ports below its --admin ports.
const MaxShards = adminOffset / 2

// Nodes returns how many nodes the app has, in all its shards.
func (a App) Nodes() int { return max(a.Shards, 1) * a.NodesPerShard() }

// NodesPerShard returns 2, or 1 for nodes that run alone.
func (a App) NodesPerShard() int {
	if a.Alone {
		return 1
	}
	return 2
}

// Ports returns the --listen, --admin and --http ports of each node in turn, if they are fixed.
func (a App) Ports() (ports []int) {
	for port := a.Port; a.Port != 0 && port < a.Port+a.Nodes(); port++ {
		ports = append(ports, port, port+adminOffset, port+httpOffset)
	}
	return ports
}

// IsOwnFlag reports whether a flag, named without its dashes, differs between an app's nodes.
func IsOwnFlag(name string) bool {
	return slices.Contains([]string{"data", "listen", "peer", "admin", "http"}, name)
}

// Load reads and checks a file. If data is not empty, it takes the place of the
// file's own folder for data. Apps come after those that they subscribe to, as
// far as cycles allow.
func Load(path, data string) (Topology, error) {
	text, err := vfs.ReadStart(path, maxFileBytes+1)
	if err != nil {
		return Topology{}, err
	} else if len(text) > maxFileBytes {
		return Topology{}, fmt.Errorf("%s is over the limit of 1 MiB", path)
	}
	return parse(path, text, data)
}

func sourcesFirst(apps []App) (ordered []App) {
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		i := slices.IndexFunc(apps, func(a App) bool { return a.Name == name })
		if i < 0 || seen[name] {
			return
		}
		seen[name] = true
		for _, subscription := range slices.Concat(apps[i].Subscriptions, apps[i].Calls) {
			visit(subscription.App)
		}
		ordered = append(ordered, apps[i])
	}
	for _, app := range apps {
		visit(app.Name)
	}
	return ordered
}
