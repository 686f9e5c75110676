// Package xmltree reads XML into a tree of elements that know their positions.
//
// Entities that a DOCTYPE declares are never expanded, so a tree is no larger
// than its source.
package xmltree

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDepth = 64

// schemaInstance is the namespace of attributes such as xsi:type, which speak
// of the XML and not of what it describes.
const schemaInstance = "http://www.w3.org/2001/XMLSchema-instance"

// Element is an XML element. Its names have no prefixes.
type Element struct {
	Name         string
	Namespace    string
	Line, Column int
	Children     []*Element

	attrs map[string]string // by name in lower case
	text  []byte            // shared with the whole document
}

// Attr returns an attribute's value without surrounding space, or "". The
// letter case of its name does not matter.
func (e *Element) Attr(name string) string { return strings.TrimSpace(e.RawAttr(name)) }

// RawAttr is Attr for a value in which space counts.
func (e *Element) RawAttr(name string) string { return e.attrs[strings.ToLower(name)] }

// Text returns the text in an element and in all that it contains.
func (e *Element) Text() string { return string(e.text) }

// Error is a mistake in a document's syntax.
type Error struct {
	Line, Column int
	Reason       string
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Reason) }

// Parse returns a document's root element, or an *Error.
func Parse(source []byte) (*Element, error) {
	p := newParser(source)
	root, err := p.nextElement()
	if err == nil {
		err = p.content(root, 1)
	}
	if err != nil {
		return nil, p.locate(err)
	}
	second, err := p.nextElement()
	switch {
	case err == nil:
		return nil, &Error{second.Line, second.Column, fmt.Sprintf("<%s> comes after the end of <%s>", second.Name, root.Name)}
	case !errors.Is(err, io.EOF):
		return nil, p.locate(err)
	}
	return root, nil
}

// Root returns a document's root element without its content, or nil.
func Root(source []byte) *Element {
	root, _ := newParser(source).nextElement()
	return root
}

type parser struct {
	decoder *xml.Decoder
	text    []byte
}

var byteOrderMarks = [][]byte{{0xef, 0xbb, 0xbf}, {0xff, 0xfe}, {0xfe, 0xff}}

func newParser(source []byte) *parser {
	// A byte order mark overrules the declaration, which editors do not update.
	marked := slices.ContainsFunc(byteOrderMarks, func(mark []byte) bool { return bytes.HasPrefix(source, mark) })
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(source), unicode.BOMOverride(transform.Nop)))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if marked || strings.HasPrefix(strings.ToLower(label), "utf") {
			return input, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, errors.New("unknown encoding")
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	return &parser{decoder: decoder}
}

// nextElement reads up to the next tag. It returns nil if that is an end tag, which it never is outside the root.
func (p *parser) nextElement() (*Element, error) {
	for {
		line, column := p.decoder.InputPos()
		token, err := p.decoder.Token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			p.text = append(p.text, token...)
		case xml.StartElement:
			return newElement(token, line, column)
		case xml.EndElement:
			return nil, nil
		}
	}
}

// content reads up to e's end tag.
func (p *parser) content(e *Element, depth int) error {
	if depth > maxDepth {
		return &Error{e.Line, e.Column, fmt.Sprintf("elements are nested more than %d deep", maxDepth)}
	}
	textStart := len(p.text)
	for {
		child, err := p.nextElement()
		if child == nil {
			e.text = p.text[textStart:]
			return err
		}
		if err := p.content(child, depth+1); err != nil {
			return err
		}
		e.Children = append(e.Children, child)
	}
}

func newElement(start xml.StartElement, line, column int) (*Element, error) {
	e := &Element{Name: start.Name.Local, Namespace: start.Name.Space, Line: line, Column: column, attrs: map[string]string{}}
	plain := map[string]bool{}
	for _, attr := range start.Attr {
		switch name, space := strings.ToLower(attr.Name.Local), attr.Name.Space; {
		case space == "" && plain[name]:
			return nil, &Error{line, column, fmt.Sprintf("<%s> has the attribute %s twice", e.Name, attr.Name.Local)}
		case space == "xmlns" || space == schemaInstance || plain[name]:
		default:
			e.attrs[name], plain[name] = attr.Value, space == ""
		}
	}
	return e, nil
}

// locate gives err the decoder's position, unless it has its own.
func (p *parser) locate(err error) error {
	if errors.As(err, new(*Error)) {
		return err
	}
	reason := strings.TrimPrefix(err.Error(), "xml: ")
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		reason = syntax.Msg
	} else if errors.Is(err, io.EOF) {
		reason = "there is no element"
	}
	line, column := p.decoder.InputPos()
	return &Error{line, column, reason}
}
