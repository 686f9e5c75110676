package retained

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// Sum is the CRC32C of one block of a segment's file, or says that the block cannot be read.
type Sum uint64

const (
	unreadable Sum = 1 << 32
	sumBytes       = 8
)

// Sums describes one node's copy of a segment, block by block. The last block may be short.
type Sums []Sum

// With returns the sums followed by more, as AppendPiece encodes them.
func (s Sums) With(encoded []byte) Sums {
	for ; len(encoded) >= sumBytes; encoded = encoded[sumBytes:] {
		s = append(s, min(Sum(binary.LittleEndian.Uint64(encoded)), unreadable))
	}
	return s
}

// Short reports whether some block cannot be read.
func (s Sums) Short() bool { return slices.Contains(s, unreadable) }

// Match reports whether data is the blocks from an offset on.
func (s Sums) Match(data []byte, offset, block int64) bool {
	i := offset / block
	for bytes := range slices.Chunk(data, int(block)) {
		if Sum(crc32.Checksum(bytes, castagnoli)) != s[i] {
			return false
		}
		i++
	}
	return true
}

// Give reports whether the blocks make up some content.
func (s Sums) Give(content Content, block int64) bool {
	return !s.Short() && s.total(content.Size, block) == content.Sum
}

// total returns the CRC32C of all the blocks. A CRC is linear: that of two strings
// is the first's, shifted past the second's length, plus the second's.
func (s Sums) total(size, block int64) (total uint32) {
	shift := shiftBy(block)
	for i, sum := range s {
		if i == len(s)-1 {
			shift = shiftBy(size - int64(i)*block)
		}
		total = multiply(total, shift) ^ uint32(sum)
	}
	return total
}

// zeroSum returns the Sum of a block of zeros.
func zeroSum(size int64) Sum { return Sum(^multiply(^uint32(0), shiftBy(size))) }

// one is the polynomial 1. As in package crc32, the lowest power is in the highest bit.
const one = 1 << 31

// multiply multiplies two polynomials, modulo that of CRC32C.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		if a&one != 0 {
			product ^= b
		}
		b = b>>1 ^ (b&1)*crc32.Castagnoli
	}
	return product
}

// shiftBy returns x to the power of the number of bits in so many bytes.
func shiftBy(bytes int64) uint32 {
	power := uint32(one)
	for square := uint32(one >> 8); bytes > 0; bytes >>= 1 {
		if bytes&1 != 0 {
			power = multiply(power, square)
		}
		square = multiply(square, square)
	}
	return power
}
