package wire

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"

	"github.com/google/uuid"
)

const (
	xmlProlog    = `<?xml version="1.0"?>`
	xmlNamespace = ` xmlns="http://queue.amazonaws.com/doc/2012-11-05/">`

	// A longer reply is sent in pieces, so that it is never whole in memory.
	pieceBytes = 16 << 10
)

var contentTypes = [...][]string{Query: {"text/xml"}, JSON: {"application/x-amz-json-1.0"}, QueryToJSON: {"application/json"}}

// Collection names a list or a map. XML has no element for it, but one for each item.
type Collection struct {
	JSON, Item string
	Key        string // of a map, unless the protocol is JSON
	QueryJSON  string // for QueryToJSON, if that has another name than JSON
	Always     bool   // JSON has it even if it is empty
}

// Reply answers one request, by one call of Result, Done or Fail. It keeps its memory for the next.
type Reply struct {
	to       http.ResponseWriter
	protocol Protocol
	id       string

	buffer  []byte
	begun   bool // some has been sent
	follows bool // in JSON, the next value needs a comma
}

// Reset begins a reply.
func (r *Reply) Reset(to http.ResponseWriter, protocol Protocol) {
	var id uuid.UUID
	binary.LittleEndian.PutUint64(id[:], rand.Uint64())
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64())
	*r = Reply{to: to, protocol: protocol, id: id.String(), buffer: r.buffer[:0]}
	to.Header()["Content-Type"], to.Header()["X-Amzn-Requestid"] = contentTypes[protocol], []string{r.id}
}

// Protocol returns the one that it writes.
func (r *Reply) Protocol() Protocol { return r.protocol }

// Done answers an action that has no result.
func (r *Reply) Done(action string) { r.Result(action, nil) }

// Result answers with the fields that a function writes.
func (r *Reply) Result(action string, fields func()) {
	if r.protocol == JSON {
		r.object(fields)
		r.end(http.StatusOK)
		return
	}
	if r.protocol == QueryToJSON {
		r.object(func() {
			r.structure(action+"Response", func() {
				if fields != nil {
					r.structure(action+"Result", fields)
				}
				r.structure("ResponseMetadata", func() { r.Text("RequestId", r.id) })
			})
		})
		r.end(http.StatusOK)
		return
	}
	r.raw(xmlProlog, "<", action, "Response", xmlNamespace)
	if fields != nil {
		r.raw("<", action, "Result>")
		mark := len(r.buffer)
		if fields(); len(r.buffer) == mark && !r.begun {
			r.buffer = append(r.buffer[:mark-1], "/>"...)
		} else {
			r.raw("</", action, "Result>")
		}
	}
	r.raw("<ResponseMetadata><RequestId>", r.id, "</RequestId></ResponseMetadata></", action, "Response>")
	r.end(http.StatusOK)
}

// Fail answers with an error.
func (r *Reply) Fail(e *Error) {
	fault, blame := e.Fault, "Receiver"
	if e.Fault.IsSenders() {
		blame = "Sender"
	}
	message := e.Message[:min(len(e.Message), pieceBytes/8)] // it must be sent whole, even once escaped
	switch r.protocol {
	case JSON:
		r.to.Header().Set("X-Amzn-Query-Error", fault.code+";"+blame)
		r.object(func() {
			r.Text("__type", fault.shape)
			r.Text("message", message)
		})
	case QueryToJSON:
		r.object(func() {
			r.structure("Error", func() {
				r.Text("Code", fault.code)
				r.Text("Message", message)
				r.Text("Type", blame)
			})
			r.Text("RequestId", r.id)
		})
	case Query:
		r.raw(xmlProlog, "<ErrorResponse", xmlNamespace, "<Error><Type>", blame, "</Type><Code>", fault.code, "</Code>")
		r.Text("Message", message)
		r.raw("<Detail/></Error><RequestId>", r.id, "</RequestId></ErrorResponse>")
	}
	r.end(fault.status)
}

// NotFound answers a request that asks for nothing, as a browser's does.
func (r *Reply) NotFound() {
	r.raw("<UnknownOperationException/>\n")
	r.end(http.StatusNotFound)
}

// Text writes a field.
func (r *Reply) Text(name, value string) {
	r.open(name, `"`)
	r.escaped(value)
	r.close(name, `"`)
}

// TextIfAny writes a field unless it is empty.
func (r *Reply) TextIfAny(name, value string) {
	if value != "" {
		r.Text(name, value)
	}
}

// Checked writes a field that IsText has accepted.
func (r *Reply) Checked(name string, value []byte) {
	r.open(name, `"`)
	for piece := range slices.Chunk(value, pieceBytes) {
		r.buffer = appendEscaped(r.buffer, r.protocol, piece)
		r.spill()
	}
	r.close(name, `"`)
}

// Binary writes a field in base64.
func (r *Reply) Binary(name string, value []byte) {
	r.open(name, `"`)
	for piece := range slices.Chunk(value, pieceBytes/4*3) {
		r.buffer = base64.StdEncoding.AppendEncode(r.buffer, piece)
		r.spill()
	}
	r.close(name, `"`)
}

// Digest writes a field in hexadecimal.
func (r *Reply) Digest(name string, value [16]byte) {
	r.open(name, `"`)
	r.buffer = hex.AppendEncode(r.buffer, value[:])
	r.close(name, `"`)
}

// Integer writes a field.
func (r *Reply) Integer(name string, value int64) {
	r.open(name, "")
	r.buffer = strconv.AppendInt(r.buffer, value, 10)
	r.close(name, "")
}

// Boolean writes a field.
func (r *Reply) Boolean(name string, value bool) {
	r.open(name, "")
	r.buffer = strconv.AppendBool(r.buffer, value)
	r.close(name, "")
}

// Texts writes a list of strings.
func (r *Reply) Texts(c Collection, values []string) {
	r.collection(c, "[]", len(values), func(i int) {
		r.quoted(values[i])
	})
}

// Structures writes a list, with the fields that a function writes for each item.
func (r *Reply) Structures(c Collection, count int, fields func(i int)) {
	r.collection(c, "[]", count, func(i int) {
		r.object(func() { fields(i) })
	})
}

// Pairs writes a map of strings.
func (r *Reply) Pairs(c Collection, pairs []Pair) {
	r.collection(c, "{}", len(pairs), func(i int) {
		r.member(c, pairs[i].Name, func() { r.quoted(pairs[i].Value) })
	})
}

// Attributes writes a map of a message's, whose text IsText has accepted.
func (r *Reply) Attributes(c Collection, all []Attribute) {
	r.collection(c, "{}", len(all), func(i int) {
		r.member(c, all[i].Name, func() {
			r.object(func() {
				if a := &all[i]; a.Binary != nil {
					r.Binary("BinaryValue", a.Binary)
				} else {
					r.Checked("StringValue", a.Text)
				}
				r.Text("DataType", all[i].Type)
			})
		})
	})
}

func (r *Reply) collection(c Collection, brackets string, count int, item func(i int)) {
	if r.protocol == QueryToJSON {
		c.JSON = cmp.Or(c.QueryJSON, c.JSON)
		brackets = "[]" // a map is a list of names and values
	}
	if r.protocol == Query {
		for i := range count {
			r.open(c.Item, "")
			item(i)
			r.close(c.Item, "")
		}
	} else if count > 0 || c.Always {
		r.open(c.JSON, brackets[:1])
		for i := range count {
			if i > 0 {
				r.raw(",")
			}
			item(i)
		}
		r.close(c.JSON, brackets[1:])
	}
}

func (r *Reply) member(c Collection, key string, value func()) {
	if r.protocol == JSON {
		r.quoted(key)
		r.raw(":")
		value()
		return
	}
	r.object(func() {
		r.Text(c.Key, key)
		r.open("Value", "")
		value()
		r.close("Value", "")
	})
}

// structure writes a field that has fields.
func (r *Reply) structure(name string, fields func()) {
	r.open(name, "")
	r.object(fields)
	r.close(name, "")
}

func (r *Reply) object(fields func()) {
	r.punctuate("{")
	if r.follows = false; fields != nil {
		fields()
	}
	r.punctuate("}")
}

func (r *Reply) quoted(text string) {
	r.punctuate(`"`)
	r.escaped(text)
	r.punctuate(`"`)
}

func (r *Reply) escaped(text string) {
	r.buffer = appendEscaped(r.buffer, r.protocol, toText(text))
	r.spill()
}

// open begins a field, whose value in JSON starts with some punctuation.
func (r *Reply) open(name, punctuation string) {
	switch {
	case r.protocol == Query:
		r.raw("<", name, ">")
	case r.follows:
		r.raw(`,"`, name, `":`, punctuation)
	default:
		r.raw(`"`, name, `":`, punctuation)
	}
}

func (r *Reply) close(name, punctuation string) {
	if r.follows = true; r.protocol == Query {
		r.raw("</", name, ">")
	}
	r.punctuate(punctuation)
}

func (r *Reply) punctuate(marks string) {
	if r.protocol != Query {
		r.buffer = append(r.buffer, marks...)
	}
}

func (r *Reply) raw(parts ...string) {
	for _, part := range parts {
		r.buffer = append(r.buffer, part...)
	}
}

func (r *Reply) spill() {
	if len(r.buffer) >= pieceBytes {
		r.send()
	}
}

func (r *Reply) send() {
	_, _ = r.to.Write(r.buffer) // there is nobody left to tell
	r.buffer, r.begun = r.buffer[:0], true
}

func (r *Reply) end(status int) {
	if !r.begun {
		r.to.Header()["Content-Length"] = []string{strconv.Itoa(len(r.buffer))}
		r.to.WriteHeader(status)
	}
	r.send()
	r.to = nil
}
