"""Real encoders, small enough to build in a test, with each kind of tokenizer."""

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

STORY = 'A sailor drowns. The father waits! "Where is he?" asks Zoë. 3 years pass. The sailor returns.'
SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]


def tokenizer(style):
    """`bytes` is RoBERTa's and Qwen's kind, `metaspace` XLM-R's, and `prepend` Llama 2's."""
    options = {"special_tokens": SPECIALS, "show_progress": False}
    if style == "wordpiece":
        made, trainer = Tokenizer(models.WordPiece(unk_token="<unk>")), trainers.WordPieceTrainer(**options)
        made.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    else:
        made, trainer = Tokenizer(models.BPE(unk_token="<unk>")), trainers.BpeTrainer(**options)
        made.pre_tokenizer = pre_tokenizers.Metaspace()
        if style == "bytes":
            made.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    made.train_from_iterator([STORY, "query: story:\nuser a1", f"story:{STORY}", 'story:"Where'], trainer)
    if style == "prepend":
        made.pre_tokenizer = None
        made.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    made.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    return made


def build(folder, style="bytes", *, window=64, pooling=None, stages=(), chat_template=None, **options):
    """Saves the encoder in `folder`, and returns it as its own library loads it."""
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    torch.manual_seed(0)
    names = dict(zip(["bos_token", "pad_token", "eos_token", "unk_token"], SPECIALS, strict=True))
    words = PreTrainedTokenizerFast(tokenizer_object=tokenizer(style), chat_template=chat_template, **names)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), initializer_range=0.2, **sizes)).save_pretrained(folder)
    words.save_pretrained(folder)
    modules = [Transformer(str(folder), max_seq_length=window), Pooling(32, **pooling or {}), *stages]
    SentenceTransformer(modules=modules, device="cpu", **options).save(str(folder), create_model_card=False)
    return SentenceTransformer(str(folder), device="cpu")


def prompted(prompt):
    return {"prompts": {"p": prompt}, "default_prompt_name": "p"}
