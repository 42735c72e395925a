"""The fixed word lists of search: stop words, routine words and irregular forms."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Grammatical words, which count only in a query that has no other word.
STOP_WORDS = _words("""
    a about after again all also am an and any anything are aren as at be because been before being both
    but by can could couldn d did didn do does doesn doing don done during each either else ever for from
    had hadn has hasn have haven having he her here hers him his how i if in into is isn it its itself
    just let ll m many may me might much must my no nor not now of on once or our ours re s shall she
    should shouldn so some something still such t than that the their theirs them then there these they
    this those though to too until us ve very was wasn we were weren what when whenever where whether
    which while who whom whose why will with would wouldn yet you your yours
    а бы был была были было в вы где да для до же за и из или к как когда ли мы на не но о он она они от
    по почему при с так то у что это я
""")

# Words of any coding chat. They say nothing about a topic, which a small bank cannot learn by counting.
ROUTINE_WORDS = _words("""
    actually add address agree ahead already alright always another answer anymore anyway apply approach
    around ask away back bad best better bit branch bug build call carry change check choose clean code
    comment commit conflict continue cool correct create current currently decide decision diff discuss
    document down draft earlier edit error everything exactly explain fail failure feedback few file find
    fine finish first fix get give go good great guess happen hello help hey hi hmm however idea implement
    implementation instead investigate issue keep kind kindly know last later latest lgtm like lint little
    look lot main make master maybe mean merge miss more most move need never new next nice nope nothing off
    ok okay old one only open option other out over pass perfect plan please possible pr previous probably
    problem proceed project pull push put question quick quickly quite rather ready really rebase recall
    redo refactor remember remind remove repo rerun resolve rest revert review right run same say see seem
    session several ship show simply somehow someone sorry sound start step stop stuff summarise summarize
    summary sure take talk task tell test thank thing think three through time touch try two under undo up
    update use via vs wait want way well without work write wrong yeah yep yes
    давай да нет ок продолжай сделай спасибо хорошо
""")

# Greetings, thanks and assent in other languages. A prompt of nothing else is small talk.
PLEASANTRIES = _words("""
    adelante bien bueno buenas buenos claro continúa continua continuar días favor gracias hola listo muchas
    perfecto por sí si sigue vale bom dia obrigada obrigado olá oi pode sim avanti bene ciao grazie perfetto
    va bitte danke dank fortfahren gut guten hallo ja mach morgen nein passt sehr vielen weiter weitermachen
    beaucoup bonjour ça continuez merci non oui parfait salut vas-y bedankt prima dzięki dalej tak devam evet
    tamam teşekkürler привет 你好 好 好的 可以 是的 继续 请继续 繼續 谢谢 謝謝 はい いいえ ありがとう
    ありがとうございます お願いします こんにちは 続けて 続けてください 네 감사합니다 계속 고마워 안녕하세요
""")

# Forms that suffix stripping cannot bring back to their word.
IRREGULAR = {
    form: forms.split("/")[0]
    for forms in _words("""
        become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
        child/children choose/chose/chosen come/came draw/drew/drawn drive/drove/driven eat/ate/eaten
        feel/felt find/found forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given
        go/went/gone/goes grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held index/indices
        keep/kept know/knew/known lead/led lose/lost make/made mean/meant meet/met pay/paid rebuild/rebuilt
        rewrite/rewrote/rewritten run/ran say/said see/saw/seen sell/sold send/sent show/shown speak/spoke
        spend/spent take/took/taken teach/taught tell/told think/thought throw/threw/thrown win/won
        write/wrote/written
    """)
    for form in forms.split("/")[1:]
}
