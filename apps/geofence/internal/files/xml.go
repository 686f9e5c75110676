package files

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/tandem-platform/tandem/apps/internal/content"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const (
	maxXMLDepth     = 200
	maxElementBytes = 64 << 20
	maxAttributes   = 5_000 // of one element
)

// xmlWalker streams the elements of GPX or KML. It knows them by their local
// names in lower case, since files get namespaces wrong.
type xmlWalker struct {
	decoder *xml.Decoder
	path    []string // the elements around the current one
	text    []byte   // since the last tag
	// These are of the last element to start, and so of a leaf at its end.
	spelling, prefix string
	ended            bool // some element has
}

// xmlVisitor is given each element, and at its end any text since its last child.
type xmlVisitor interface {
	start(name string, element xml.StartElement) error
	end(name, text string) error
}

func (w *xmlWalker) walk(file string, source io.Reader, visitor xmlVisitor) error {
	budget := &io.LimitedReader{R: &attributeGuard{from: content.AsUTF8(source)}, N: maxElementBytes}
	w.decoder = xml.NewDecoder(budget)
	w.decoder.Strict, w.decoder.Entity, w.decoder.CharsetReader = false, xml.HTMLEntity, decodeCharset // names often have a bare &
	for {
		token, err := w.decoder.RawToken() // Token takes a sixth longer, to keep the same account of the open elements
		switch token := token.(type) {
		case xml.CharData:
			w.text = append(w.text, token...)
		case xml.StartElement:
			budget.N = maxElementBytes
			err = w.open(token, visitor)
		case xml.EndElement:
			err = w.close(token, visitor)
		}
		switch syntax, _ := errors.AsType[*xml.SyntaxError](err); {
		case budget.N == 0:
			err = fmt.Errorf("an element is over the limit of %d MiB", maxElementBytes>>20)
		case err == nil:
		case errors.As(err, new(*table.RowError)): // which has its place already
			return err
		case len(w.path) == 0 && (errors.Is(err, io.EOF) || syntax != nil && w.ended): // loggers pad files with zeros
			return nil
		case errors.Is(err, io.EOF), syntax != nil && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
			err = errCutShort
		case syntax != nil:
			err = fmt.Errorf("not well-formed XML: %s", syntax.Msg)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", file, w.line(), err)
		}
	}
}

func (w *xmlWalker) open(element xml.StartElement, visitor xmlVisitor) error {
	if len(w.path) == maxXMLDepth {
		return fmt.Errorf("elements are nested more than %d deep", maxXMLDepth)
	}
	w.spelling, w.prefix = clip(element.Name.Local), element.Name.Space
	name := strings.ToLower(w.spelling)
	err := visitor.start(name, element)
	w.path, w.text = append(w.path, name), w.text[:0]
	return err
}

// close ends an element, and any inside it that lack their own end.
func (w *xmlWalker) close(element xml.EndElement, visitor xmlVisitor) error {
	for len(w.path) > 0 {
		name, text := w.parent(), string(bytes.TrimSpace(w.text))
		w.path, w.text = w.path[:len(w.path)-1], w.text[:0]
		w.ended = true
		if err := visitor.end(name, text); err != nil || name == strings.ToLower(clip(element.Name.Local)) {
			return err
		}
	}
	return &xml.SyntaxError{Msg: fmt.Sprintf("</%.60s> ends no element", element.Name.Local)}
}

// attributeGuard fails inside a tag that has too many attributes. The decoder would return
// them only once it had made a record of each, at 24 times their size.
type attributeGuard struct {
	from  io.Reader
	last  byte
	inTag bool
	quote byte // that will end the value being read
	marks int  // an attribute has a space before it, an equals sign, or both
}

func (g *attributeGuard) Read(p []byte) (int, error) {
	n, err := g.from.Read(p[:min(len(p), maxAttributes)])
	// What lies between the first < and the last is too short to have too many.
	first := bytes.IndexByte(p[:n], '<')
	for i := 0; i < n; i++ {
		if i == first {
			i = bytes.LastIndexByte(p[:n], '<')
		}
		g.note(p[i])
		if g.marks > 2*maxAttributes {
			return i, fmt.Errorf("an element is over the limit of %d attributes", maxAttributes)
		}
	}
	return n, err
}

func (g *attributeGuard) note(c byte) {
	switch {
	case c == '<':
		*g = attributeGuard{from: g.from, inTag: true}
	case !g.inTag:
	case g.last == '<' && (c == '!' || c == '?' || c <= ' '):
		g.inTag = false
	case g.quote != 0:
		if c == g.quote {
			g.quote = 0
		}
	case c == '"', c == '\'':
		g.quote = c
	case c == '>':
		g.inTag = false
	case c == '=', c <= ' ' && g.last > ' ':
		g.marks++
	}
	g.last = c
}

var errCutShort = errors.New("the file is cut short")

func decodeCharset(label string, source io.Reader) (io.Reader, error) {
	// A declaration that could be read as it stands is not in UTF-16 any more, if it ever was.
	if strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return source, nil
	}
	return charset.NewReaderLabel(label, source)
}

func (w *xmlWalker) parent() string {
	if len(w.path) == 0 {
		return ""
	}
	return w.path[len(w.path)-1]
}

func (w *xmlWalker) within(name string) bool { return slices.Contains(w.path, name) }

func (w *xmlWalker) line() int {
	line, _ := w.decoder.InputPos()
	return line
}

func (w *xmlWalker) newFeature() *feature {
	return &feature{where: fmt.Sprint("line ", w.line())}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if strings.EqualFold(a.Name.Local, name) {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}
