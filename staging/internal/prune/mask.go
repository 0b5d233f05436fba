// Package prune cuts fields out of protobuf messages before they are decoded.
// Skipping a field costs far less than building its structs and dropping them.
package prune

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Mask says which fields of one type of message survive.
type Mask struct {
	// keepsOthers is the fate of the fields that are not listed.
	keepsOthers bool
	// fields is indexed by field number. An entry is nil for a field that is not
	// listed, whole for one that is, and otherwise the mask of the message in it.
	fields []*Mask
	// digestInto, if set, is a string field that gets the digest of the message as it was.
	digestInto protowire.Number
}

var whole = new(Mask)

// Only returns a mask that keeps just these fields of an API type. A path is
// made of JSON names, as in spec.containers.name. It panics on one that the type lacks.
func Only(message reflect.Type, paths ...string) *Mask { return newMask(false, message, paths) }

// Without is the opposite of Only.
func Without(message reflect.Type, paths ...string) *Mask { return newMask(true, message, paths) }

func newMask(keepsOthers bool, message reflect.Type, paths []string) *Mask {
	root := &Mask{keepsOthers: keepsOthers}
	for _, path := range paths {
		root.add(numbersOf(message, path))
	}
	return root
}

// Digesting makes the mask replace a message by its digest, which covers fields that the type lacks too. The path
// names the string field of that message which is to hold the digest, as in spec.template.spec.hostname. Of that
// message only the fields in kept survive, whose paths start at it.
func (m *Mask) Digesting(message reflect.Type, path string, kept ...string) *Mask {
	numbers := numbersOf(message, path)
	depth := len(numbers) - 1
	digesting := &Mask{digestInto: numbers[depth]}
	for _, field := range kept {
		digesting.add(numbersOf(message, path[:strings.LastIndex(path, ".")+1]+field)[depth:])
	}
	m.add(numbers[:depth])
	outer := m
	for _, number := range numbers[:depth-1] {
		outer = outer.field(number)
	}
	outer.set(numbers[depth-1], digesting)
	return m
}

func (m *Mask) add(path []protowire.Number) {
	switch inner := m.field(path[0]); {
	case len(path) == 1:
		m.set(path[0], whole)
	case inner == nil:
		m.set(path[0], &Mask{keepsOthers: m.keepsOthers})
		m.add(path)
	case inner != whole:
		inner.add(path[1:])
	}
}

func (m *Mask) field(number protowire.Number) *Mask {
	if int(number) >= len(m.fields) {
		return nil
	}
	return m.fields[number]
}

func (m *Mask) set(number protowire.Number, inner *Mask) {
	m.fields = append(m.fields, make([]*Mask, max(0, int(number)+1-len(m.fields)))...)
	m.fields[number] = inner
}

// within returns the mask for a message that holds m's in this field, and is otherwise kept.
func (m *Mask) within(number protowire.Number) *Mask { //nolint:unparam // two fields happen to have one number
	outer := &Mask{keepsOthers: true}
	outer.set(number, m)
	return outer
}

// numbersOf reads a path's field numbers from the struct tags that the .proto files are generated from.
func numbersOf(message reflect.Type, path string) []protowire.Number {
	var numbers []protowire.Number
	for name := range strings.SplitSeq(path, ".") {
		for message.Kind() == reflect.Pointer || message.Kind() == reflect.Slice {
			message = message.Elem()
		}
		fields := slices.Collect(message.Fields())
		i := slices.IndexFunc(fields,
			func(field reflect.StructField) bool { return strings.Split(field.Tag.Get("json"), ",")[0] == name })
		if i < 0 {
			panic(fmt.Sprintf("%s: %s has no field %q", path, message, name))
		}
		number, err := strconv.ParseInt(strings.Split(fields[i].Tag.Get("protobuf"), ",")[1], 10, 32)
		if err != nil {
			panic(fmt.Sprintf("%s: %v", path, err))
		}
		numbers, message = append(numbers, protowire.Number(number)), fields[i].Type
	}
	return numbers
}

// apply appends to out what survives of message.
func (m *Mask) apply(out, message []byte) ([]byte, error) {
	if m.digestInto != 0 {
		digest := sha256.Sum256(message)
		out = protowire.AppendBytes(protowire.AppendTag(out, m.digestInto, protowire.BytesType), digest[:])
	}
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		field := message[:size]
		message = message[size:]

		inner := m.field(number)
		if inner != nil && inner != whole && kind == protowire.BytesType {
			var err error
			if out, err = inner.applyToField(out, field); err != nil {
				return nil, err
			}
		} else if listed := inner != nil; listed != m.keepsOthers {
			out = append(out, field...)
		}
	}
	return out, nil
}

// applyToField is apply for a message with its tag and length, which are known to be well formed.
func (m *Mask) applyToField(out, field []byte) ([]byte, error) {
	_, _, tagSize := protowire.ConsumeTag(field)
	message, _ := protowire.ConsumeBytes(field[tagSize:])
	out = append(out, field[:tagSize]...)
	start := len(out)
	out, err := m.apply(out, message)
	if err != nil {
		return nil, err
	}
	var length [binary.MaxVarintLen64]byte
	return slices.Insert(out, start, protowire.AppendVarint(length[:0], uint64(len(out[start:])))...), nil
}
