// Package gguf converts a small Llama-style model with SmolLM's tokenizer into the file that llama.cpp serves.
// [Convert] is its one function.
package gguf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// Sources are the files that [Convert] reads.
var Sources = []string{"config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"}

// Numbers that the format defines.
const (
	typeUint32, typeInt32, typeFloat32, typeString, typeArray = 4, 5, 6, 8, 9
	tensorFloat32, tensorQ8                                   = 0, 8
	tokenNormal, tokenControl                                 = 1, 3
	alignment, blockSize                                      = 32, 32
)

// section is a run of little-endian values, and how many entries they make.
type section struct {
	bytes.Buffer
	entries uint64
}

func (s *section) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			s.put(uint64(len(text)))
			s.WriteString(text)
		} else {
			_ = binary.Write(s, binary.LittleEndian, value)
		}
	}
}

func (s *section) entry(values ...any) {
	s.entries++
	s.put(values...)
}

func (s *section) align() { s.Write(make([]byte, -s.Len()&(alignment-1))) }

// Convert reads the [Sources] in a folder and writes the model, with 8-bit weights.
func Convert(dir, target string) error {
	files := map[string][]byte{}
	for _, name := range Sources {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		files[name] = content
	}
	config := gjson.ParseBytes(files["config.json"])
	metadata := describe(config, gjson.ParseBytes(files["tokenizer.json"]), gjson.ParseBytes(files["tokenizer_config.json"]))
	index, data, err := tensors(files["model.safetensors"], config)
	if err != nil {
		return err
	}
	var out section
	out.put([]byte("GGUF"), uint32(3), index.entries, metadata.entries, metadata.Bytes(), index.Bytes())
	out.align()
	return os.WriteFile(target, append(out.Bytes(), data.Bytes()...), 0o644)
}

func describe(config, tokenizer, chat gjson.Result) *section {
	s := &section{}
	for key, value := range map[string]string{
		"general.architecture": "llama", "tokenizer.ggml.model": "gpt2", "tokenizer.ggml.pre": "smollm",
		"tokenizer.chat_template": chat.Get("chat_template").Str,
	} {
		s.entry(key, uint32(typeString), value)
	}
	for key, field := range map[string]string{
		"llama.block_count": "num_hidden_layers", "llama.context_length": "max_position_embeddings",
		"llama.embedding_length": "hidden_size", "llama.feed_forward_length": "intermediate_size",
		"llama.attention.head_count": "num_attention_heads", "llama.attention.head_count_kv": "num_key_value_heads",
		"tokenizer.ggml.bos_token_id": "bos_token_id", "tokenizer.ggml.eos_token_id": "eos_token_id",
	} {
		s.entry(key, uint32(typeUint32), uint32(config.Get(field).Uint()))
	}
	s.entry("llama.rope.freq_base", uint32(typeFloat32), float32(config.Get("rope_theta").Num))
	s.entry("llama.attention.layer_norm_rms_epsilon", uint32(typeFloat32), float32(config.Get("rms_norm_eps").Num))

	size := config.Get("vocab_size").Uint()
	tokens, kinds := make([]any, size), make([]int32, size)
	for token, id := range tokenizer.Get("model.vocab").ForEach {
		tokens[id.Int()], kinds[id.Int()] = token.Str, tokenNormal
	}
	for _, added := range tokenizer.Get("added_tokens").Array() {
		kinds[added.Get("id").Int()] = tokenControl
	}
	s.entry("tokenizer.ggml.tokens", uint32(typeArray), uint32(typeString), size)
	s.put(tokens...)
	s.entry("tokenizer.ggml.token_type", uint32(typeArray), uint32(typeInt32), size, kinds)
	merges := tokenizer.Get("model.merges").Array()
	s.entry("tokenizer.ggml.merges", uint32(typeArray), uint32(typeString), uint64(len(merges)))
	for _, merge := range merges {
		s.put(merge.Str)
	}
	return s
}

func tensors(safetensors []byte, config gjson.Result) (index, data *section, err error) {
	if len(safetensors) < 8 || binary.LittleEndian.Uint64(safetensors) > uint64(len(safetensors)-8) {
		return nil, nil, errors.New("model.safetensors is cut short")
	}
	start := 8 + binary.LittleEndian.Uint64(safetensors)
	rename := strings.NewReplacer(
		"model.embed_tokens", "token_embd", "model.norm", "output_norm", "model.layers", "blk",
		"input_layernorm", "attn_norm", "post_attention_layernorm", "ffn_norm", "self_attn.o_proj", "attn_output",
		"self_attn.q_proj", "attn_q", "self_attn.k_proj", "attn_k", "self_attn.v_proj", "attn_v",
		"mlp.gate_proj", "ffn_gate", "mlp.up_proj", "ffn_up", "mlp.down_proj", "ffn_down")
	headSize := int(config.Get("hidden_size").Int() / config.Get("num_attention_heads").Int())
	index, data = &section{}, &section{}
	for key, tensor := range gjson.ParseBytes(safetensors[8:start]).ForEach {
		if key.Str == "__metadata__" {
			continue
		}
		if kind := tensor.Get("dtype").Str; kind != "BF16" {
			return nil, nil, fmt.Errorf("%s is %s, and only BF16 is read", key.Str, kind)
		}
		name, shape := rename.Replace(key.Str), tensor.Get("shape").Array()
		weights := widen(safetensors[start+tensor.Get("data_offsets.0").Uint() : start+tensor.Get("data_offsets.1").Uint()])
		if len(shape) == 1 {
			index.entry(name, uint32(1), shape[0].Uint(), uint32(tensorFloat32), uint64(data.Len()))
			data.put(weights)
		} else {
			index.entry(name, uint32(2), shape[1].Uint(), shape[0].Uint(), uint32(tensorQ8), uint64(data.Len()))
			if strings.Contains(name, "attn_q.") || strings.Contains(name, "attn_k.") {
				weights = interleave(weights, int(shape[1].Int()), headSize)
			}
			data.Write(quantize(weights))
		}
		data.align()
	}
	return index, data, nil
}

func widen(bfloats []byte) []float32 {
	weights := make([]float32, len(bfloats)/2)
	for i := range weights {
		weights[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(bfloats[2*i:])) << 16)
	}
	return weights
}

// interleave pairs the two halves of each head's rows, as llama.cpp's rotary embedding wants them.
func interleave(weights []float32, columns, headSize int) (paired []float32) {
	for row := range len(weights) / columns {
		within := row % headSize
		from := row - within + within/2 + within%2*headSize/2
		paired = append(paired, weights[from*columns:][:columns]...)
	}
	return paired
}

// quantize writes each block as a half-precision scale and 32 signed bytes.
func quantize(weights []float32) (blocks []byte) {
	for ; len(weights) > 0; weights = weights[blockSize:] {
		const leastHalf = 1.0 / (1 << 14)
		scale := float32(leastHalf)
		for _, weight := range weights[:blockSize] {
			scale = max(scale, weight/127, -weight/127)
		}
		// Rounding up to ten bits makes the scale exact as a half, and keeps each byte in range.
		bits := (math.Float32bits(scale) + 1<<13 - 1) >> 13
		scale = math.Float32frombits(bits << 13)
		blocks = binary.LittleEndian.AppendUint16(blocks, uint16(bits-(127-15)<<10))
		for _, weight := range weights[:blockSize] {
			blocks = append(blocks, byte(int8(math.Round(float64(weight/scale)))))
		}
	}
	return blocks
}
