"""Models with random weights, saved in the layouts of sentence-transformers and transformers."""

import torch
import transformers

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "dog", "cat", "runs"]
LAYERS = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
PICTURES = {**LAYERS, "image_size": 16, "patch_size": 8}


def tokenizer(**options):
    return transformers.BertTokenizer(
        vocab={word: at for at, word in enumerate(WORDS)}, model_max_length=8, **options
    )


def save_sentence_model(folder, pooling="mean", width=8):
    """It reads six tokens, and has a dense layer unless `width` is 8."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(WORDS), initializer_range=1.0, **LAYERS)
    for each in (transformers.BertModel(config), tokenizer()):
        each.save_pretrained(f"{folder}-encoder")
    parts = [modules.Transformer(f"{folder}-encoder", max_seq_length=6), modules.Pooling(8, pooling)]
    model = SentenceTransformer(modules=parts + [modules.Dense(8, width)] * (width != 8), device="cpu")
    model.save(folder, create_model_card=False)
    return model


def save_image_model(folder, kind):
    torch.manual_seed(0)
    processor = transformers.ViTImageProcessor(size={"height": 16, "width": 16})
    if kind == "siglip":
        text = {**LAYERS, "vocab_size": len(WORDS), "bos_token_id": 2, "eos_token_id": 3, "pad_token_id": 0}
        model = transformers.SiglipModel(transformers.SiglipConfig(text_config=text, vision_config=PICTURES))
        words = tokenizer(model_input_names=["input_ids"])  # as SigLIP's own has: it takes no mask
        transformers.SiglipProcessor(processor, words).save_pretrained(folder)
    elif kind == "dinov2":
        model = transformers.Dinov2Model(transformers.Dinov2Config(**PICTURES))
        processor = transformers.BitImageProcessor(size={"shortest_edge": 20}, crop_size=16)
    else:
        model = transformers.ViTForImageClassification(transformers.ViTConfig(**PICTURES))
    for each in (model, processor):
        each.save_pretrained(folder)
    return model.eval(), processor
