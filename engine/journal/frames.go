package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// The parts of RFC 8878 that it takes to find where a frame ends.
const (
	frameMagic      = "\x28\xb5\x2f\xfd"
	skippableMagic  = "\x50\x2a\x4d\x18"
	skippableHeader = 8
	blockHeader     = 3
	repeatBlock     = 1
	maxBlockText    = 128 << 10
	checksumLength  = 4
)

const (
	// frameText is the most text that records share a frame for. It bounds
	// what one damaged frame can lose, and keeps a large record out of the first.
	frameText = 64 << 10
	// maxFrameText is well above the largest record that the other limits let in.
	maxFrameText = 1 << 30
)

// One encoder and one decoder serve all sessions. Neither has a goroutine, and
// neither can fail to be made with these options.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true),
			zstd.WithWindowSize(256<<10), zstd.WithEncoderCRC(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
			zstd.WithDecoderMaxMemory(maxFrameText))
		return d
	})
)

// appendFrames compresses text into frames of whole lines.
func appendFrames(out, text []byte) []byte {
	size := 0 // of the frame being gathered, at the start of text
	for line := range bytes.Lines(text) {
		if size > 0 && size+len(line) > frameText {
			out = append(out, encoder().EncodeAll(text[:size], nil)...)
			text, size = text[size:], 0
		}
		size += len(line)
	}
	if size > 0 {
		out = append(out, encoder().EncodeAll(text, nil)...)
	}
	return out
}

// decompress joins the text of the sound frames in data. The last of them ends
// at end, and gaps counts the stretches of damage before it.
func decompress(data []byte) (text []byte, end, gaps int) {
	var joined bytes.Buffer
	var piece []byte
	for at := 0; at < len(data); {
		length := frameLength(data[at:])
		sound := length > 0
		if sound {
			var err error
			piece, err = decoder().DecodeAll(data[at:at+length], piece[:0])
			sound = err == nil
		}
		if !sound {
			skip := bytes.Index(data[at+1:], []byte(frameMagic))
			if skip < 0 {
				break
			}
			at += 1 + skip
			continue
		}
		if at > end {
			gaps++
			joined.WriteByte('\n')
		}
		joined.Write(piece)
		at += length
		end = at
	}
	return joined.Bytes(), end, gaps
}

// frameLength measures the frame that data starts with; 0 means that there is no whole one.
func frameLength(data []byte) int {
	var header zstd.Header
	if header.Decode(data) != nil {
		return 0
	}
	length, blocks := int64(header.HeaderSize)+int64(header.SkippableSize), uint64(0)
	for last := header.Skippable; !last; blocks++ {
		if length+blockHeader > int64(len(data)) {
			return 0
		}
		bits := int64(data[length]) | int64(data[length+1])<<8 | int64(data[length+2])<<16
		size := bits >> 3
		if bits>>1&3 == repeatBlock {
			size = 1
		}
		length += blockHeader + size
		last = bits&1 == 1
	}
	if header.HasCheckSum {
		length += checksumLength
	}
	// The decoder allocates the size that a header claims, so check the claim.
	if length > int64(len(data)) || header.FrameContentSize > blocks*maxBlockText {
		return 0
	}
	return int(length)
}

// A span is a stretch of a file.
type span struct{ offset, length int64 }

// markSkippable turns the torn frame at the end of a file into a skippable one.
func markSkippable(path string, torn span) error {
	out, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	header := binary.LittleEndian.AppendUint32([]byte(skippableMagic), uint32(max(0, torn.length-skippableHeader)))
	_, err = out.WriteAt(header, torn.offset)
	return errors.Join(err, out.Close())
}
