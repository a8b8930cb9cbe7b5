"""Other languages' words for trouble and success, put into English so that one set of rules reads them all.

Only the rules see this English. What is stored and quoted stays as the tool wrote it.
"""

from functools import cache

# English, then what stands for it. Longer phrases come before the words within them.
_LATIN = """
fatal: schwerwiegender, schwerwiegend, fatale, onulmaz, ödesdigert, krytyczny, nghiêm trọng
failed: fehlgeschlagen, gescheitert, échoué, échec, falló, fallido, falhou, fallito, non riuscit, mislukt, misslyckades
failed: mislykkedes, nie powiodł, selhal, sikertelen, epäonnistui, başarısız, thất bại, eșuat
not found: nicht gefunden, introuvable, no encontrad, não encontrad, non trovato, niet gevonden, hittades inte
not found: ikke fundet, ikke funnet, nie znaleziono, nenalezen, nem található, ei löydy, bulunamadı, không tìm thấy
not found: tidak ditemukan, no se encontr
no such: aucun fichier, non esistente, inexistent, bestaat niet, finns inte, ingen sådan, ingen slik, nie ma takiego
no such: neexistuje, nincs ilyen, ei ole olemassa, böyle bir dosya, không có tập tin, tidak ada berkas, nu există
cannot: nicht möglich, impossible de, no se puede, no se pudo, não foi possível, impossibile, kan niet, kan inte
cannot: kan ikke, nie można, nelze , nem lehet, ei voi, amıyor, emiyor, không thể, tidak dapat, nu se poate
could not: konnte nicht, kunde inte, kunne ikke, nie udało, nepodařilo
is not: existiert nicht, n'existe pas, no existe, não existe, ist nicht, sind nicht, nie istnieje
missing: fehlt, fehlende, manquant, ontbreekt, saknas, brakuje
invalid: ungültig, inválid, non valid, ongeldig, ogiltig, nieprawidłow, neplatn, érvénytelen, geçersiz
unknown: unbekannt, inconnu, desconocid, desconhecid, sconosciut, onbekend, okänd, nieznan, bilinmeyen
denied: verweigert, keine berechtigung, refusé, denegad, negada, negato, geweigerd, nekas, brak dostępu, engellendi
aborted: abgebrochen, abbruch, beende mit, abandon.
error status: fehlerstatus
error: fehler, erreur, errore, błąd, virhe, eroare, lỗi
warning: warnungen, warnung, avertissement, advertencia, waarschuwing, varning, ostrzeżenie, uyarı
note: anmerkung, hinweis, remarque
success: erfolgreich, réussi, succès
completed: abgeschlossen
"""
_OTHERS = """
fatal: 致命的, 致命, 严重, 嚴重
not found: 找不到, 未找到, 見つかりません, 見つけられません, 不存在, 不是内部, 存在しません, не найден, 찾을 수 없
no such: нет такого, немає такого, не существует, не існує, не знайдено
cannot: неможливо, 无法, 無法, 不能, できません, できない, невозможно, 수 없
could not: 未能, не удалось, не вдалося
is not: ません, 不是, 没有, 沒有, 未定义, 未声明, 未設定, 未设置, 未配置, 不支持, 없습니다, 않습니다
missing: 缺少, 不足, 缺失
in use: 被占用, 使用中
invalid: 无效, 無效, 有误, 有誤, 無効, 不正, 非法, 不合法
denied: 拒绝, 拒絕, 拒否, 権限が, отказано, відмовлено
timed out: 超时, 超時, 逾時, タイムアウト
failed: 未完成, 未成功, 不成功, 失败, 失敗, 실패, сбой
aborted: 中止, 中断, 终止, 異常終了, 중단, прервано
error: 错误, 錯誤, エラー, 出错, 异常, 例外, 오류, 에러, помилка, ошибка, ошибки, ошибок
warning: 警告, 경고, предупреждение
note: 附注, 備考, 提示, 注意, ヒント, замечание
info: 情報, 信息
success: 成功, 正常に, 성공, успешно
completed: 完了, 完成, 완료
exit: 終了, 退出, 종료
status: ステータス, 状态, コード, 代码
previous: 前次, 上次, 前の, 上記, 以上, 上面
occurred: 発生, 发生, 出现
time: 耗时, 耗時, 用时, 秒
build: ビルド, 构建, 建置, 構建, 編譯, 生成, 编译, コンパイル, 빌드, сборка, сборки
install: インストール, 安装, 安裝, 설치, セットアップ, 初期化, 初始化, 还原
deploy: デプロイ, 部署, 배포
task: 処理, 处理, タスク, 任务, 操作, 作業, 작업, スクリプト, 脚本, コマンド, 命令, 程序
continue: 続行, 继续
run: 実行, 执行, 运行
see: 確認, 参照, 查看, 请
details: 詳細, 详细, 详情, ログ, 日志
the: 由于, 已, 将, 以, 的, 了, 个, 個, 件
"""


# The first bytes, in UTF-8, of the letters above. Ticks, arrows and box lines have others.
_LETTERS = bytes([*range(0xC3, 0xD3), 0xE1, *range(0xE3, 0xEE)])
# Words for `error` that are too short, or too common in another language, to look for within a line.
SHORT_LABELS = ("hata:", "fout:", "fel:", "fejl:", "feil:", "hiba:", "chyba:", "erro:")
_WIDE_MARKS = "：，。、；！？（）【】「」“”‘’«»„"
# Hiragana spell Japanese particles and endings, which say as little as `the` and `was`.
_PLAIN = str.maketrans(_WIDE_MARKS, ":,.,;!?()[]'''''''''") | dict.fromkeys(range(0x3041, 0x3097), " ")


@cache
def _glossary(is_foreign: bool) -> list[tuple[str, str]]:
    rows = (row.split(": ") for row in (_LATIN + _OTHERS.lstrip() * is_foreign).strip().split("\n"))
    entries = ((phrase, f" {english} ") for english, phrases in rows for phrase in phrases.split(", "))
    return [entry for entry in entries if is_foreign or entry[0].isascii()]


def in_english(lower: str) -> str:
    """The text with English for each word that the rules know. It keeps its lines."""
    is_ascii = lower.isascii()
    is_foreign = not is_ascii and any(map(lower.encode(errors="replace").__contains__, _LETTERS))
    for phrase, english in _glossary(is_foreign):
        if phrase in lower:
            lower = lower.replace(phrase, english)
    return lower if is_ascii else lower.translate(_PLAIN)


def with_english_label(text: str) -> str:
    """`error: …` for `Fehler: …`, `错误：…` or `[エラー] …`."""
    if text[:6].lower().startswith(SHORT_LABELS):
        return f"error:{text.partition(':')[2]}"
    bracketed = text.startswith(("[", "【"))
    label, end, rest = text.replace("】", "]", 1).partition("]") if bracketed else text.partition(":")
    if not end or len(label) > 30 or (english := in_english(label.lower())) == label.lower():
        return text
    words = english.strip("[ ").split()
    if words and all(word in ("fatal", "error", "failed", "warning", "note", "info") for word in words):
        return f"[{words[-1]}]{rest}" if bracketed else f"{words[-1]}:{rest}"
    return text
