"""Generated texts that are hard on a tokeniser."""

import random
import unicodedata

SENTENCES = [
    "The ferry wasn't late; we'd simply misread the timetable, and they're still waiting.",
    "I'LL pay $1,234.56 (or 99%) on 2024-02-29 at 10:30, won't I?",
    "Über die Brücke fuhr ein großer Lastwagen voller Äpfel.",
    "L’été dernier, Zoë a mangé des œufs à Besançon… «délicieux» !",
    "¿Cuántos años tiene el niño? ¡Mañana cumple diez!",
    "İstanbul'da ılık bir sabah, çay ve şeker.",
    "Người thợ đã sửa chiếc xe đạp cũ ở Huế.",
    "Zażółć koszulę, a příliš tichý kůň poběží.",
    "Вчера ёжик съел три яблока в Йошкар-Оле.",
    "Ο ΔΡΟΜΟΣ προς τη θάλασσα είναι στενός.",
    "ذَهَبَ الوَلَدُ إلى السوق واشترى ٣ كتب.",
    "کتاب‌ها را روی میز گذاشتم، ۱۲ تا بودند.",
    "הַיֶּלֶד קרא ספר בגינה.",
    "बच्चे क्षितिज की ओर देख रहे थे, और चाँद निकला।",
    "আমি সকালে বাজারে গিয়েছিলাম।",
    "நான் நேற்று கடற்கரைக்குச் சென்றேன்.",
    "วันนี้น้ำในแม่น้ำขึ้นสูงมาก",
    "今天的火车晚点了二十分钟，我们只好等着。",
    "明日はｶﾞｲﾄﾞと一緒に東京タワーへ行きます。",
    "오늘 아침에 친구와 함께 커피를 마셨다.",
    "ბავშვები ეზოში თამაშობენ։ Երեխաները խաղում են, ልጆቹ ይጫወታሉ።",
    "Ｆｕｌｌ　ｗｉｄｔｈ ﬁne ½ x² Ⅷ ㎏ ™ ǅ ẞ ﷺ 𝐁𝐨𝐥𝐝 𠮷",
]
CODE = [
    "for (int i = 0; i < n; ++i) {\n\tsum += x[i] * 0x1F;\n}\n",
    "def area(r):\r\n    return 3.14159 * r ** 2  # approx.\r\n",
    '<a href="/search?q=a%20b&amp;page=2">next</a><br/>',
    "SELECT name, COUNT(*) FROM users WHERE id >= 1000000 GROUP BY 1;",
    '{"key": [1, 2.5e-10, null], "path": "C:\\\\temp\\\\a_b.txt"}',
    "user.name+tag@example.org ~/.config/** $HOME `ls -la` ^_^ ##ing ▁x Ġy <0x41>",
]
EMOJI = ["😀", "👍🏽", "👨‍👩‍👧‍👦", "🇳🇴", "❤️", "1️⃣", "🤷‍♀️", "©️", "🎉🎉🎉", "🦜"]
SPACES = [" "] * 12 + ["", "  ", "    ", "\t", "\n", "\n\n", "\r\n", " \n ", "\u00a0", "\u3000"]
ODD = "\0\x01\x0b\x0c\x1c\x7f\x85\xad\u2003\u200b\u200d\u200e\u2028\u202f\ue000\ufeff\ufffd"
MARKS = "\u0300\u0301\u0308\u0323\u0327\u0345\u05b8\u064e\u093c\u0e48\u3099"
SPECIAL = "[CLS] [SEP] [MASK] [PAD] [UNK] <s> </s> <pad> <mask> <unk> <|endoftext|> <|im_start|>".split()
# Unicode has not changed these since before the oldest tables that either side uses.
BLOCKS = [(0x21, 0x24F), (0x391, 0x3A1), (0x400, 0x486), (0x2010, 0x205E), (0x2190, 0x22FF),
          (0x3041, 0x3096), (0x4E00, 0x9FA5), (0xAC00, 0xD7A3), (0x1F600, 0x1F64F)]  # fmt: skip
# Without white space at their ends, which heed drops from a table's cells.
SHORT_TEXTS = [*SENTENCES[::4], CODE[0].strip(), "a [SEP] b " + "".join(EMOJI[:3])]


def fragment(rng: random.Random) -> str:
    kind = rng.random()
    if kind < 0.55:
        words = rng.choice(SENTENCES).split(" ")
        start = rng.randrange(len(words))
        text = " ".join(words[start : start + rng.randint(1, 12)])
        if rng.random() < 0.2:
            text = rng.choice([text.upper(), text.title(), unicodedata.normalize("NFD", text)])
        return text
    if kind < 0.67:
        return rng.choice(CODE)
    if kind < 0.77:
        return rng.choice(EMOJI)
    if kind < 0.83:
        return "".join(chr(rng.randint(*rng.choice(BLOCKS))) for _ in range(rng.randint(1, 8)))
    if kind < 0.87:
        return rng.choice("aeoSя") + "".join(rng.choices(MARKS, k=rng.randint(1, 4)))
    if kind < 0.91:
        return rng.choice(ODD)
    if kind < 0.94:
        return rng.choice(SPECIAL)
    if kind < 0.98:
        return str(rng.randrange(10 ** rng.randint(1, 12)))
    return rng.choice(["a", "ha", ".", "=", " ", "0", "字"]) * rng.randint(3, 400)


def generate_texts(count: int = 2000, seed: int = 0) -> list[str]:
    """Texts in many scripts, with emoji, code, odd white space, marks and spelled special tokens."""
    rng = random.Random(seed)
    # The long word takes BPE through many windows.
    texts = [*SENTENCES, *CODE, "", " ", "".join(rng.choices("etaoinshr", k=30_000))]
    while len(texts) < count:
        parts = [rng.choice(SPACES) + fragment(rng) for _ in range(rng.randint(1, 8))]
        text = "".join(parts) + rng.choice(SPACES)
        texts.append(text.strip(" ") if rng.random() < 0.7 else text)
    return texts[:count]
