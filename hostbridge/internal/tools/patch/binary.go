package patch

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"slices"
)

const (
	base85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	// lengths has the letter that begins a row of 1 byte, 2 bytes and so on.
	lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// writeLiteral prints whole content for a binary patch: deflated, in rows of git's base 85.
func writeLiteral(out *bufio.Writer, content []byte) {
	var packed bytes.Buffer
	deflater, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	_, _ = deflater.Write(content)
	_ = deflater.Close()
	fmt.Fprintf(out, "literal %d\n", len(content))
	for row := range slices.Chunk(packed.Bytes(), len(lengths)) {
		text := append(out.AvailableBuffer(), lengths[len(row)-1])
		for group := range slices.Chunk(row, 4) {
			var padded [4]byte
			copy(padded[:], group)
			value := binary.BigEndian.Uint32(padded[:])
			for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
				text = append(text, base85[value/unit%85])
			}
		}
		_, _ = out.Write(append(text, '\n'))
	}
	_ = out.WriteByte('\n')
}
