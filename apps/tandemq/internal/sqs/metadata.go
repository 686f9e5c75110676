package sqs

import (
	"crypto/md5"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

const (
	maxMessageAttributes = 10
	maxAttributeName     = 256
	maxTraceBytes        = 4 << 10

	traceHeader = "AWSTraceHeader"
	// storedTrace keeps it among a message's own attributes, none of which may begin so.
	storedTrace = "AWS." + traceHeader

	metadataVersion = 1
	textMarker      = 1
	binaryMarker    = 2
)

var errMetadata = errors.New("a message's attributes are malformed, or of a later version")

// checkAttributes sorts a message's, and returns what they add to its size.
func checkAttributes(all []wire.Attribute) (bytes int, err error) {
	if len(all) > maxMessageAttributes {
		return 0, wire.InvalidParameterValue.Errorf("Number of message attributes [%d] exceeds the allowed maximum [%d].", len(all), maxMessageAttributes)
	}
	slices.SortFunc(all, byName)
	for i := range all {
		a := &all[i]
		if err := checkAttributeName(a.Name); err != nil {
			return 0, err
		} else if i > 0 && all[i-1].Name == a.Name {
			return 0, wire.InvalidParameterValue.Errorf("Message attribute name '%s' already exists.", a.Name)
		} else if err := checkAttributeValue(a); err != nil {
			return 0, err
		}
		bytes += len(a.Name) + len(a.Type) + len(a.Text) + len(a.Binary)
	}
	return bytes, nil
}

func byName(a, b wire.Attribute) int { return strings.Compare(a.Name, b.Name) }

func checkAttributeName(name string) error {
	if lower := strings.ToLower(name); strings.HasPrefix(lower, "aws.") || strings.HasPrefix(lower, "amazon.") {
		return wire.InvalidParameterValue.Errorf("You can't use message attribute names beginning with AWS. or Amazon. These strings are reserved for internal use.")
	} else if name == "" || len(name) > maxAttributeName || strings.ContainsFunc(name, isBadInName) || strings.Contains("."+name+".", "..") {
		return wire.InvalidParameterValue.Errorf("Message (user) attribute name '%.256s' is invalid: it has 1 to 256 letters, digits, hyphens, underscores and single periods, with no period first or last.", name)
	}
	return nil
}

// isBadInName lets in letters beyond ASCII, as SQS does, though it does not document that.
func isBadInName(r rune) bool {
	return !unicode.IsLetter(r) && !strings.ContainsRune("0123456789-_.", r)
}

// checkAttributeValue leaves only the value that suits the type.
func checkAttributeValue(a *wire.Attribute) error {
	kind, _, _ := strings.Cut(a.Type, ".")
	if kind == "Binary" {
		a.Text = nil
	} else {
		a.Binary = nil
	}
	switch {
	case a.HasLists:
		return wire.UnsupportedOperation.Errorf("Message attribute list values in SendMessage operation are not supported.")
	case a.Type == "":
		return wire.InvalidParameterValue.Errorf("The message attribute '%s' must contain non-empty message attribute type.", a.Name)
	case kind != "String" && kind != "Number" && kind != "Binary", len(a.Type) > maxAttributeName, !wire.IsText([]byte(a.Type)):
		return wire.InvalidParameterValue.Errorf("The type of message (user) attribute '%s' is invalid. You must use only the following supported type prefixes: Binary, Number, String.", a.Name)
	case len(a.Text)+len(a.Binary) == 0:
		return wire.InvalidParameterValue.Errorf("Message (user) attribute '%s' must contain a non-empty value of type '%s'.", a.Name, kind)
	case !wire.IsText(a.Text):
		return wire.InvalidParameterValue.Errorf("Message (user) attribute '%s' contains invalid binary characters.", a.Name)
	case kind == "Number" && !isNumber(string(a.Text)):
		return wire.InvalidParameterValue.Errorf("Can't cast the value of message (user) attribute '%s' to a number.", a.Name)
	}
	return nil
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "0123456789+-.eE") == ""
}

func checkSystemAttributes(all []wire.Attribute) error {
	if len(all) > 1 || len(all) == 1 && (all[0].Name != traceHeader || all[0].Type != "String" || len(all[0].Text) > maxTraceBytes) {
		return wire.InvalidParameterValue.Errorf("The only message system attribute is %s, a String of up to 4 KiB.", traceHeader)
	} else if len(all) == 1 {
		return checkAttributeValue(&all[0])
	}
	return nil
}

// appendAttributes writes them as SQS does to hash them.
func appendAttributes(b []byte, all ...wire.Attribute) []byte {
	for _, a := range all {
		if b = appendField(appendField(b, a.Name), a.Type); a.Binary != nil {
			b = appendField(append(b, binaryMarker), a.Binary)
		} else {
			b = appendField(append(b, textMarker), a.Text)
		}
	}
	return b
}

func appendField[T string | []byte](b []byte, field T) []byte {
	return append(binary.BigEndian.AppendUint32(b, uint32(len(field))), field...)
}

func digestOf(sorted []wire.Attribute) [md5.Size]byte {
	return md5.Sum(appendAttributes(nil, sorted...))
}

// metadata is what a message has besides its body.
type metadata struct {
	attributes []wire.Attribute
	trace      []byte
}

// encode returns nothing, or the version and then the attributes.
func (m metadata) encode() []byte {
	if len(m.attributes) == 0 && m.trace == nil {
		return nil
	}
	b := appendAttributes([]byte{metadataVersion}, m.attributes...)
	if m.trace != nil {
		b = appendAttributes(b, wire.Attribute{Name: storedTrace, Type: "String", Text: m.trace})
	}
	return b
}

// decodeMetadata trusts nothing, since a stream's producer may write any envelope.
func decodeMetadata(b []byte) (m metadata, err error) {
	if len(b) == 0 {
		return m, nil
	} else if b[0] != metadataVersion {
		return m, errMetadata
	}
	for b = b[1:]; len(b) > 0; {
		name, rest := cutField(b)
		kind, rest := cutField(rest)
		if len(rest) == 0 {
			return metadata{}, errMetadata
		}
		a := wire.Attribute{Name: string(name), Type: string(kind)}
		if a.Text, b = cutField(rest[1:]); rest[0] == binaryMarker {
			a.Text, a.Binary = nil, a.Text
		}
		switch {
		case checkAttributeValue(&a) != nil:
			return metadata{}, errMetadata
		case a.Name == storedTrace:
			m.trace = a.Text
		default:
			m.attributes = append(m.attributes, a)
		}
	}
	return m, nil
}

// cutField returns nothing at all if it is cut short.
func cutField(b []byte) (field, rest []byte) {
	if len(b) < 4 || uint64(binary.BigEndian.Uint32(b)) > uint64(len(b)-4) {
		return nil, nil
	}
	end := 4 + binary.BigEndian.Uint32(b)
	return b[4:end], b[end:]
}
