package tinymodel

import (
	"encoding/binary"
	"fmt"
)

// GGUF type codes.
const (
	valueUint32  uint32 = 4
	valueInt32   uint32 = 5
	valueFloat32 uint32 = 6
	valueBool    uint32 = 7
	valueString  uint32 = 8
	valueArray   uint32 = 9

	tensorFloat32 uint32 = 0
)

// gguf collects the three sections of a version 3 GGUF file.
type gguf struct {
	keys, tensors    uint64
	meta, info, data []byte
}

// set adds a metadata entry.
func (g *gguf) set(key string, value any) {
	g.keys++
	g.meta = put(g.meta, key)
	switch v := value.(type) {
	case uint32:
		g.meta = put(g.meta, valueUint32, v)
	case float32:
		g.meta = put(g.meta, valueFloat32, v)
	case bool:
		g.meta = put(g.meta, valueBool, v)
	case string:
		g.meta = put(g.meta, valueString, v)
	case []int32:
		g.meta = put(g.meta, valueArray, valueInt32, uint64(len(v)), v)
	case []string:
		g.meta = put(g.meta, valueArray, valueString, uint64(len(v)))
		for _, s := range v {
			g.meta = put(g.meta, s)
		}
	default:
		panic(fmt.Sprintf("gguf: unsupported type %T", v))
	}
}

// tensor adds a tensor; dims lists the fastest-varying dimension first.
func (g *gguf) tensor(name string, values []float32, dims ...int) {
	g.tensors++
	g.info = put(g.info, name, uint32(len(dims)))
	for _, d := range dims {
		g.info = put(g.info, uint64(d))
	}
	g.info = put(g.info, tensorFloat32, uint64(len(g.data)))
	g.data = align(put(g.data, values))
}

// bytes returns the finished file.
func (g *gguf) bytes() []byte {
	head := put([]byte("GGUF"), uint32(3), g.tensors, g.keys, g.meta, g.info)
	return append(align(head), g.data...)
}

// put appends values in little-endian order, strings with a length prefix.
func put(b []byte, values ...any) []byte {
	for _, v := range values {
		if s, ok := v.(string); ok {
			b = put(b, uint64(len(s)), []byte(s))
			continue
		}
		var err error
		if b, err = binary.Append(b, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
	return b
}

// align pads b to GGUF's default alignment of 32 bytes.
func align(b []byte) []byte {
	return append(b, make([]byte, -len(b)&31)...)
}
