"""Words that name no subject: grammar, courtesies, dates and the small talk of correspondence."""

# ruff: noqa: RUF001 (the Cyrillic letters are meant)

_GRAMMAR = """
about above across after again against ago ain all almost alone along already also although always
am among an and another any anybody anyone anything anyway anywhere are aren around as at away be
became because become becomes been before behind being below beside besides between beyond both but
by can cannot cant could couldn did didn didnt do does doesn doesnt doing don done dont down during
each eg either else elsewhere enough especially etc even ever every everybody everyone everything
except few for from further furthermore had hadn has hasn have haven having he hence her here hereby
herein hers herself him himself his how however ie if im in indeed instead into is isn it its itself
ive just least less ll many may maybe me meanwhile might more moreover most mostly much must my
myself neither never nevertheless no nobody none nor not nothing now of off often on once only onto
or other others otherwise ought our ours ourselves out over own per perhaps quite rather re same
several shall she should shouldn since so some somebody somehow someone something sometime sometimes
somewhat somewhere still such than that thats the their theirs them themselves then there thereby
therefore thereof these they this those though through throughout thru thus till to together too
toward towards under unless until up upon us ve versus very via vs was wasn we were weren what
whatever when whenever where whereas wherever whether which while who whoever whole whom whose why
will with within without won would wouldn yes yet you your yours yourself yourselves
one two three four five six seven eight nine ten first second third ii iii iv st nd rd th
"""

_SMALL_TALK = """
able accordingly actually additional additionally advise ahead anymore apologies apologize
apparently appear appears appreciate appreciated appropriate approximately asap ask asked asking
asks assume assuming attach attached attaching attachment attachments available aware back bad based
basically believe best better big bit bring btw bye call called calling calls came certain certainly
cheers come comes coming concerning couple currently dear definitely different due earlier early
enclosed exactly fairly far feel felt finally find fine follow followed following follows forward
forwarded forwarding found fyi gave generally get gets getting give given gives giving glad goes
going gone gonna good got gotten great greatly greetings guess guy guys happen happened happy hear
heard hello help helpful helps hesitate hey hi hope hopefully hoping immediately include included
includes including keep kind kindly knew know knows last late later let lets letting like likely
little lol look looked looking looks lot lots made make makes making mean means mentioned mr mrs ms
necessary need needed needing needs new next nice obviously oh ok okay particular particularly
please pleased pls plz possible possibly pretty previous previously prior probably provide provided
provides put putting quick quickly ready really receive received recent recently regard regarding
regards rgds said saw say saying says see seeing seem seemed seems seen send sending sent shortly
simply sincerely soon sorry sounds specifically stuff sure take taken takes taking talk talked
talking tell thank thanks thanx thing things think thinking thinks thought thoughts thx told took
tried try trying understand unfortunately use used uses using usually various want wanted wants way
well went wish wondering ya yeah yep
"""

_DATES = """
monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri
january february march april june july august september october november december
jan feb mar apr jun jul aug sep sept oct nov dec
today tomorrow tonight yesterday morning afternoon evening day days week weeks month months year
years pm cst cdt est edt pst pdt gmt utc
"""

_MAIL_AND_WEB = """
bcc cc com doc docx fw fwd gif htm http https jpeg jpg mailto nbsp org pdf png ppt pptx rtf txt wpd
www xls xlsx
"""

# German, French, Spanish, Portuguese, Italian, Dutch and Russian, less what English uses too.
_OTHER_LANGUAGES = """
aber als auch auf aus bei bitte danke dass dem den der des diese dieser durch ein eine einem einen
einer es für grüße haben hallo ich ihr im ist kann mir nach nicht noch nur oder schon sich sie sind
über uns und vom von werden wie wir wird zu zum zur das die
au aux avec avez avons bonjour ce ces cette cordialement dans de du elle en et été être il ils je la
le les mais merci ne nos notre nous ou où pas peut qu que qui sont sur très un une votre vous
al como cuando del el ella entre esta está este estos gracias hola las lo más muy para pero por
porque qué saludos se sobre su sus también tiene una
ao aos da em foi mais na não obrigado olá pela pelo são seu sua uma você
alla anche che ciao dei della delle di gli grazie nel nella più questa questo sono
aan bij dat deze een het ik maar naar niet ook te uit voor wij zijn
без бы был была были было быть вам вас во вот все всё вы да для до его если есть ещё еще же за из
или их как когда мне мы на нас не нет но об он она они от по пожалуйста при привет со спасибо так
также то только ты уже что чтобы это этот
"""

STOP_WORDS = frozenset((_GRAMMAR + _SMALL_TALK + _DATES + _MAIL_AND_WEB + _OTHER_LANGUAGES).split())

# Subjects in a bookmark or a file, but in a message they are about the message itself.
_FILLERS = """
address addressee answer check click comment comments confidential contact contain
contained contains copies copy delete details discuss discussed discussing discussion email
emailed emails fax free go idea info information intended issue issues item items link mail
mailing matter message messages name newsletter note number people person phone privileged
prohibited question questions recipient recipients reply request requested respond response
right sender set start started subject subscribe subscribed subscriber subscribers tel
telephone time times unsubscribe update updated visit voicemail work worked working works
"""
MESSAGE_FILLERS = frozenset(_FILLERS.split())
